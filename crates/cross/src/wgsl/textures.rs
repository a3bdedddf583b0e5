//! The types of textures and samplers.

use spirv_kit_grammar::{Dim, ImageFormat, Op, StorageClass};

use super::Wgsl;
use super::{WgslPart, WgslViewDimension};
use crate::collections::HashSet;
use crate::error::Result;
use crate::tree::{Base, Image, ImageAccess, Program, Storage, Type, Var};

/// A format of storage textures.
pub(super) struct Format {
    spirv: ImageFormat,
    pub(super) name: &'static str,
    /// Whether every device has it. The others need the first tier of further formats.
    pub(super) is_core: bool,
}

macro_rules! formats {
    (core: $($core:ident $core_name:literal),+; tier_1: $($other:ident $other_name:literal),+;) => {
        pub(super) const FORMATS: &[Format] = &[
            $(Format { spirv: ImageFormat::$core, name: $core_name, is_core: true },)+
            $(Format { spirv: ImageFormat::$other, name: $other_name, is_core: false },)+
        ];
    };
}

formats! {
    core:
        Rgba8 "rgba8unorm", Rgba8Snorm "rgba8snorm", Rgba8ui "rgba8uint", Rgba8i "rgba8sint",
        Rgba16ui "rgba16uint", Rgba16i "rgba16sint", Rgba16f "rgba16float",
        R32ui "r32uint", R32i "r32sint", R32f "r32float",
        Rg32ui "rg32uint", Rg32i "rg32sint", Rg32f "rg32float",
        Rgba32ui "rgba32uint", Rgba32i "rgba32sint", Rgba32f "rgba32float";
    tier_1:
        R8 "r8unorm", R8Snorm "r8snorm", R8ui "r8uint", R8i "r8sint",
        Rg8 "rg8unorm", Rg8Snorm "rg8snorm", Rg8ui "rg8uint", Rg8i "rg8sint",
        R16 "r16unorm", R16Snorm "r16snorm", R16ui "r16uint", R16i "r16sint", R16f "r16float",
        Rg16 "rg16unorm", Rg16Snorm "rg16snorm", Rg16ui "rg16uint", Rg16i "rg16sint", Rg16f "rg16float",
        Rgba16 "rgba16unorm", Rgba16Snorm "rgba16snorm",
        Rgb10A2 "rgb10a2unorm", Rgb10a2ui "rgb10a2uint", R11fG11fB10f "rg11b10ufloat";
}

impl Format {
    pub(super) fn of(image: Image) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.spirv == image.format)
    }

    /// Whether any device can read and write one texture of it. All but those of one 32-bit number need the second tier.
    pub(super) fn can_be_read_and_written(&self) -> bool {
        const FURTHER: &str = "r8unorm r8uint r8sint rgba8unorm rgba8uint rgba8sint r16uint r16sint r16float \
            rgba16uint rgba16sint rgba16float rgba32uint rgba32sint rgba32float";
        self.name.starts_with("r32") || FURTHER.split(' ').any(|name| name == self.name)
    }

    /// The kind of number that the shader sees.
    fn base(&self) -> Base {
        match self.name {
            name if name.ends_with("uint") => Base::Uint,
            name if name.ends_with("sint") => Base::Int,
            _ => Base::Float,
        }
    }
}

/// Gives each image variable the type that WGSL declares it with. Expressions keep the module's.
pub(super) fn choose_types(program: &mut Program<'_>) -> Result<()> {
    let mut needing_height = HashSet::default();
    for &expr in &program.instructions {
        if let Some(access) = ImageAccess::of(program, expr).filter(|access| access.ty.dim == Dim::Dim1D) {
            let is_plain_sample = access.bias.or(access.offset).or(access.lod).is_none() && access.gradients.is_none();
            if !is_plain_sample && !matches!(access.op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite) {
                needing_height.extend(program.root(program.texture_in(access.image)));
            }
        }
    }
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let Some(mut image) = program.as_image(program[var].ty) else { continue };
        match image.dim {
            // A texture of one dimension has no layers, levels or depth, so one row of two dimensions stands in.
            Dim::Dim1D if image.arrayed || image.depth || needing_height.contains(&var) => image.dim = Dim::Dim2D,
            Dim::SubpassData => image = Image { dim: Dim::Dim2D, storage: false, depth: false, ..image },
            // A storage image's faces are addressed as layers anyway.
            Dim::Cube if image.storage => image = Image { dim: Dim::Dim2D, arrayed: true, ..image },
            _ => {}
        }
        if let Some(format) = Format::of(image).filter(|_| image.storage) {
            image.texel.base = format.base();
        }
        let texture = program.intern(Type::Image(image));
        program[var].ty = program.with_innermost(program[var].ty, texture);
    }
    Ok(())
}

/// The view of a texture that WGSL has a type for, or else why it has none.
pub(super) fn view_dimension(image: Image) -> Result<WgslViewDimension, &'static str> {
    let view = match (image.dim, image.arrayed) {
        (Dim::Dim1D, false) => WgslViewDimension::D1,
        (Dim::Dim2D, false) => WgslViewDimension::D2,
        (Dim::Dim2D, true) => WgslViewDimension::D2Array,
        (Dim::Cube, false) => WgslViewDimension::Cube,
        (Dim::Cube, true) => WgslViewDimension::CubeArray,
        (Dim::Dim3D, false) => WgslViewDimension::D3,
        (Dim::Buffer, _) => return Err("WGSL has no buffer textures"),
        _ => return Err("WGSL has no textures of this shape"),
    };
    match () {
        () if image.texel.bits != 32 || image.texel.base == Base::Bool => {
            Err("WGSL has only textures of 32-bit numbers")
        }
        () if image.multisampled && image.storage => Err("WGSL has no multisampled storage textures"),
        () if image.multisampled && view != WgslViewDimension::D2 => Err("WGSL has no arrays of multisampled layers"),
        () if image.depth && view == WgslViewDimension::D3 => Err("WGSL has no depth textures of three dimensions"),
        () if image.depth && image.texel.base != Base::Float => Err("WGSL has no depth textures of integers"),
        () if image.storage && Format::of(image).is_none() => Err("a storage texture in WGSL needs a known format"),
        () => Ok(view),
    }
}

/// The sampler for a sampler variable or a combined image sampler. In WGSL, one that compares does nothing else.
pub(super) fn sampler_for(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>, var: Var, compares: bool) -> Var {
    let ty = program.intern(Type::Sampler { comparison: compares });
    if program[var].ty == ty {
        return var;
    }
    *wgsl.samplers.entry((var, compares)).or_insert_with(|| {
        let is_combined = program.as_image(program[var].ty).is_some();
        let name =
            [program.name_or_id(var).trim_end_matches('_'), if is_combined { "_sampler" } else { "_plain" }].concat();
        let sampler = program.add_global(&name, ty, Storage::Global(StorageClass::UniformConstant));
        program[sampler].id = program[var].id;
        program[sampler].decorations = program[var].decorations.clone();
        let element = wgsl.resources.get(&var).and_then(|resource| resource.element);
        let resource = wgsl.resources.entry(sampler).or_default();
        resource.element = element;
        resource.part = if is_combined { WgslPart::Sampler } else { WgslPart::Resource };
        sampler
    })
}
