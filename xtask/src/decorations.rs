//! `cargo xtask decorations`: looks for guarantees that the optimizer lost on the corpus. No run could show these.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit::grammar::{Capability, Decoration, Op};
use spirv_kit::ir::{Editor, Id, InstRef};
use spirv_kit::opt::{Guarantees, Pass, Pipeline, passes};
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

pub(crate) fn run() -> Result<()> {
    let entries = corpus::entries()?;
    let mut failures = 0;
    for pass in [passes::performance(), passes::size(), passes::legalize_hlsl()] {
        let pipeline = Pipeline::new().then(pass.clone());
        let fails = |entry: &&Entry| {
            entry
                .words()
                .and_then(|words| check(binary::read(&words)?, &pipeline))
                .inspect_err(|error| println!("  {}: {error:#}", entry.file))
                .is_err()
        };
        let failed = entries.par_iter().filter(fails).count();
        println!("{}: {} modules, {failed} lost a guarantee", pass.name(), entries.len());
        failures += failed;
    }
    ensure!(failures == 0, "the optimizer lost decorations");
    Ok(())
}

fn check(module: Module, pipeline: &Pipeline) -> Result<()> {
    let after = Editor::new(pipeline.apply(module.clone())?);
    let before = Editor::new(module);
    Guarantees::of(&before).check(&after)?;
    check_precise(before, pipeline)
}

fn can_contract(inst: &InstRef<'_>) -> bool {
    matches!(inst.op(), Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot)
        || (Op::VectorTimesScalar..=Op::OuterProduct).contains(&inst.op())
}

/// Few modules use `precise`, so all arithmetic is made so. Then whatever the optimizer makes of it must be so too.
fn check_precise(mut editor: Editor, pipeline: &Pipeline) -> Result<()> {
    // Under these, a module says with fast-math flags what it allows.
    let capabilities = [Capability::FloatControls2, Capability::Kernel];
    if editor.features().has_any_capability(&capabilities) {
        return Ok(());
    }
    let is_float_step = |inst: &InstRef<'_>| can_contract(inst) || inst.op() == Op::FNegate;
    let steps: Vec<Id> = editor.insts().filter(is_float_step).map(InstRef::id).collect();
    for id in steps {
        if !editor.has_decoration(id, Decoration::NoContraction) {
            editor.decorate(id, Decoration::NoContraction, ());
        }
    }
    let after = Editor::new(pipeline.apply(editor.finish()?)?);
    match after.insts().filter(can_contract).find(|inst| !after.has_decoration(inst.id(), Decoration::NoContraction)) {
        Some(inst) => bail!("with all arithmetic precise, `{inst:?}` is not"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use spirv_kit::opt::{Context, Error};

    use super::*;

    const SHADER: &str = r#"OpCapability Shader OpCapability ShaderNonUniform OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpDecorate %buffers Coherent OpDecorate %slot NonUniform
        %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %two = OpConstant %uint 2 %block = OpTypeStruct %float %array = OpTypeArray %block %two
        %array_pointer = OpTypePointer StorageBuffer %array %pointer = OpTypePointer StorageBuffer %float
        %buffers = OpVariable %array_pointer StorageBuffer
        %main = OpFunction %void None %action %entry = OpLabel %index = OpIAdd %uint %zero %zero
        %slot = OpAccessChain %pointer %buffers %index %zero %x = OpLoad %float %slot %square = OpFMul %float %x %x
        OpStore %slot %square OpReturn OpFunctionEnd"#;

    /// Takes a decoration off every instruction with an opcode, or puts it on.
    struct Toggle(Op, Decoration);

    impl Pass for Toggle {
        fn name(&self) -> &str {
            "toggle"
        }

        fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
            let Self(op, decoration) = *self;
            for id in Vec::from_iter(cx.insts().filter(|inst| inst.op() == op).map(InstRef::id)) {
                match decoration == Decoration::RelaxedPrecision {
                    true => cx.decorate(id, decoration, ()),
                    false => cx.undecorate(id, decoration),
                }
            }
            Ok(())
        }
    }

    #[test]
    fn each_kind_of_loss_is_found() {
        let module = binary::read(&spirv_kit::text::assemble(SHADER, &Default::default()).unwrap()).unwrap();
        check(module.clone(), &Pipeline::new()).unwrap();
        for (wrong, complaint) in [
            (Toggle(Op::Variable, Decoration::Coherent), "lost Coherent"),
            (Toggle(Op::AccessChain, Decoration::NonUniform), "lost NonUniform"),
            (Toggle(Op::FMul, Decoration::RelaxedPrecision), "gained RelaxedPrecision"),
            (Toggle(Op::FMul, Decoration::NoContraction), "with all arithmetic precise"),
        ] {
            let error = check(module.clone(), &Pipeline::new().then(wrong)).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
