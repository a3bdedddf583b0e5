//! The names of types.

use spirv_kit_grammar::{Dim, ImageFormat};

use super::model::Target;
use crate::print::common_name;
use crate::tree::{Base, Image, Number};

/// A matrix's columns become HLSL's rows, so that indices and constructors keep their meaning.
pub(super) fn write_number(out: &mut String, target: &Target, number: Number) {
    if let Some(name) = common_name(number).filter(|_| !target.is_legacy()) {
        return out.push_str(name);
    }
    let bits = if target.widens(number) { 32 } else { number.bits };
    out.push_str(match (number.base, bits) {
        (Base::Bool, _) => "bool",
        (Base::Int, 16) => "int16_t",
        (Base::Int, 64) => "int64_t",
        (Base::Int, _) => "int",
        (Base::Uint, 16) => "uint16_t",
        (Base::Uint, 64) => "uint64_t",
        // FXC takes a `uint` in Direct3D 9 only where it can prove that it is not negative.
        (Base::Uint, _) if target.is_legacy() => "int",
        (Base::Uint, _) => "uint",
        (_, 16) => "half",
        (_, 64) => "double",
        _ => "float",
    });
    if number.is_matrix() {
        out.extend([char::from(b'0' + number.columns), 'x']);
    }
    if !number.is_scalar() {
        out.push(char::from(b'0' + number.components));
    }
}

pub(super) fn number_name(target: &Target, number: Number) -> String {
    let mut name = String::new();
    write_number(&mut name, target, number);
    name
}

/// Whether an image is an unordered access view.
pub(super) fn is_writable(image: Image) -> bool {
    image.storage && image.dim != Dim::SubpassData
}

/// What one access to an image gives or takes.
pub(super) fn texel(image: Image) -> Number {
    use ImageFormat as F;
    image.texel.with_components(match image.format {
        _ if !is_writable(image) => 4,
        F::R32f | F::R16f | F::R16 | F::R8 | F::R16Snorm | F::R8Snorm => 1,
        F::R64i | F::R32i | F::R16i | F::R8i | F::R64ui | F::R32ui | F::R16ui | F::R8ui => 1,
        F::Rg32f | F::Rg16f | F::Rg16 | F::Rg8 | F::Rg16Snorm | F::Rg8Snorm => 2,
        F::Rg32i | F::Rg16i | F::Rg8i | F::Rg32ui | F::Rg16ui | F::Rg8ui => 2,
        F::R11fG11fB10f => 3,
        _ => 4,
    })
}

/// `writable` is what the name of an unordered access view starts with.
pub(super) fn write_image(out: &mut String, target: &Target, image: Image, writable: &str) {
    use ImageFormat as F;
    if target.is_legacy() {
        return out.extend(["sampler", legacy_shape(image)]);
    }
    let is_writable = is_writable(image);
    let shape = match image.dim {
        Dim::Buffer => "Buffer",
        Dim::Dim1D => "Texture1D",
        Dim::Dim3D => "Texture3D",
        Dim::Cube if !is_writable => "TextureCube",
        _ => "Texture2D",
    };
    let normalization = match image.format {
        _ if !is_writable || image.texel.is_integer() => "",
        F::Rgba16 | F::Rgb10A2 | F::Rgba8 | F::Rg16 | F::Rg8 | F::R16 | F::R8 => "unorm ",
        F::Rgba16Snorm | F::Rgba8Snorm | F::Rg16Snorm | F::Rg8Snorm | F::R16Snorm | F::R8Snorm => "snorm ",
        _ => "",
    };
    let only_if = |condition: bool, text| if condition { text } else { "" };
    let is_array = image.arrayed || is_writable && image.dim == Dim::Cube;
    out.extend([only_if(is_writable, writable), shape, only_if(image.multisampled, "MS"), only_if(is_array, "Array")]);
    out.extend(["<", normalization]);
    write_number(out, target, texel(image));
    out.push('>');
}

/// What follows `sampler` and `tex` in model 3.0.
pub(super) fn legacy_shape(image: Image) -> &'static str {
    match image.dim {
        Dim::Dim1D => "1D",
        Dim::Dim3D => "3D",
        Dim::Cube => "CUBE",
        _ => "2D",
    }
}
