//! Writes a pass, and runs it before `-O`.

use spirv_kit::binary;
use spirv_kit::grammar::Op;
use spirv_kit::opt::{Context, Error, Pass, Pipeline, passes};

/// Makes every sample white, to show the lighting alone.
struct WhiteTextures;

impl Pass for WhiteTextures {
    fn name(&self) -> &str {
        "white-textures"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let samples = cx.insts().filter(|inst| inst.op() == Op::ImageSampleImplicitLod);
        for (sample, ty) in samples.map(|inst| (inst.handle(), inst.ty())).collect::<Vec<_>>() {
            let float = cx.float_type(32);
            if cx.lanes(ty).0 == float {
                let one = cx.scalar_constant(float, 1.0_f32.to_bits().into());
                let white = cx.composite_constant(ty, &[one; 4]);
                cx.replace(sample, white);
            }
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = binary::read_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/tint.spv")))?;
    Pipeline::new().then(WhiteTextures).then(passes::performance()).run(&mut module)?;
    assert!(module.insts().all(|inst| inst.op() != Op::TypeImage));
    println!("The texture is gone, and {} instructions are left.", module.inst_count());
    Ok(())
}
