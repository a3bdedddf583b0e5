//! Each instruction on images with each kind of image, and each atomic instruction with each kind of memory.

use spirv_kit::grammar::{Capability, Dim, ImageFormat, ImageOperands, Op, OpClass, OperandKind, Scope, StorageClass};
use spirv_kit::ir::{Id, ImageType, InstBuilder};

use super::shader::{Case, Scalar, Shader, Stage};

const FLOAT: Scalar = Scalar::Float(32);
const INT: Scalar = Scalar::Int(32);
const UINT: Scalar = Scalar::Uint(32);

/// Each dimensionality, with the components of its coordinates.
const DIMENSIONS: [(Dim, u32); 5] =
    [(Dim::Dim1D, 1), (Dim::Dim2D, 2), (Dim::Dim3D, 3), (Dim::Cube, 3), (Dim::Buffer, 1)];

const IMAGE_OPERANDS: [ImageOperands; 7] = [
    ImageOperands::None,
    ImageOperands::Bias,
    ImageOperands::Lod,
    ImageOperands::Grad,
    ImageOperands::ConstOffset,
    ImageOperands::Lod.union(ImageOperands::ConstOffset),
    ImageOperands::Sample,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Plain,
    Arrayed,
    Multisampled,
    Storage,
    ArrayedStorage,
}

#[derive(Clone, Copy)]
struct Image {
    dim: Dim,
    dimensions: u32,
    form: Form,
    texel: Scalar,
}

pub(super) fn instructions() -> Vec<Op> {
    Op::all().filter(|op| matches!(op.class(), OpClass::Image | OpClass::Atomic)).collect()
}

pub(super) fn cases(op: Op) -> Vec<Case> {
    if op.class() == OpClass::Atomic {
        let classes = [StorageClass::StorageBuffer, StorageClass::Workgroup, StorageClass::Image];
        let each_class = |scalar| classes.into_iter().filter_map(move |class| atomic(op, scalar, class));
        return [INT, UINT, Scalar::Uint(64), FLOAT].into_iter().flat_map(each_class).collect();
    }
    let takes_operands =
        op.info().is_some_and(|info| info.operands().iter().any(|it| it.kind == OperandKind::ImageOperands));
    let mut cases = Vec::new();
    for (dim, dimensions) in DIMENSIONS {
        let forms = [Form::Plain, Form::Arrayed, Form::Multisampled, Form::Storage, Form::ArrayedStorage];
        // Vulkan has no arrays of volumes or buffers, and multisamples only in two dimensions.
        let exists = |form: &Form| match form {
            Form::Arrayed | Form::ArrayedStorage => !matches!(dim, Dim::Dim3D | Dim::Buffer),
            Form::Multisampled => dim == Dim::Dim2D,
            Form::Plain | Form::Storage => true,
        };
        for form in forms.into_iter().filter(exists) {
            let texels: &[Scalar] = if dim == Dim::Dim2D { &[FLOAT, INT] } else { &[FLOAT] };
            for &texel in texels {
                let image = Image { dim, dimensions, form, texel };
                let masks = &IMAGE_OPERANDS[..if takes_operands { IMAGE_OPERANDS.len() } else { 1 }];
                cases.extend(masks.iter().filter_map(|&mask| image.case(op, mask)));
            }
        }
    }
    cases
}

impl Image {
    fn is_arrayed(self) -> bool {
        matches!(self.form, Form::Arrayed | Form::ArrayedStorage)
    }

    fn is_storage(self) -> bool {
        matches!(self.form, Form::Storage | Form::ArrayedStorage)
    }

    /// Loads it: together with a sampler, if `is_sampled`.
    fn load(self, shader: &mut Shader, is_depth: bool, is_sampled: bool) -> Id {
        let texel = shader.ty(self.texel.times(1));
        let format = if self.texel == FLOAT { ImageFormat::R32f } else { ImageFormat::R32i };
        let mut image = match self.form {
            _ if self.is_storage() => ImageType::storage(texel, self.dim, format),
            Form::Multisampled => ImageType::texture(texel, self.dim).with_multisampling(),
            _ => ImageType::texture(texel, self.dim),
        };
        image.arrayed = self.is_arrayed().into();
        image.depth = is_depth.into();
        let builder = &mut shader.builder;
        let mut ty = builder.image_type(image);
        if is_sampled {
            ty = builder.sampled_image_type(ty);
        }
        let variable = builder.descriptor(StorageClass::UniformConstant, ty, 0, 1);
        builder.load(ty, variable)
    }

    fn case(self, op: Op, mask: ImageOperands) -> Option<Case> {
        let info = op.info()?;
        let has = |name: &str| info.operands().iter().any(|operand| operand.name().replace('~', "") == name);
        let is_sampled = has("Sampled Image");
        let is_depth = has("Dref");
        // No API has these, although the validator lets them pass.
        let is_meaningless = is_depth && self.texel != FLOAT
            || is_sampled && self.dim == Dim::Buffer
            || op == Op::ImageQueryLevels && (self.form == Form::Multisampled || self.is_storage())
            || self.is_storage() && mask != ImageOperands::None;
        if is_meaningless {
            return None;
        }
        let mut shader = Shader::new(if self.is_storage() { Stage::Compute } else { Stage::Fragment });
        let coordinate = if is_sampled { FLOAT } else { INT };
        // A storage cube is addressed by face and layer in one component.
        let has_layer = self.is_arrayed() && op != Op::ImageQueryLod && !(self.dim == Dim::Cube && self.is_storage());
        let coordinates = self.dimensions + u32::from(has_layer) + u32::from(info.name().contains("Proj"));

        let mut words = Vec::new();
        for operand in info.operands().iter().filter(|operand| operand.kind == OperandKind::IdRef) {
            let value = match &*operand.name().replace('~', "") {
                "Image" | "Sampled Image" => self.load(&mut shader, is_depth, is_sampled),
                "Coordinate" => shader.value(coordinate.times(coordinates)),
                "Dref" => shader.value(FLOAT.times(1)),
                "Component" => shader.builder.constant_of(1),
                "Level of Detail" => shader.value(INT.times(1)),
                "Texel" => shader.value(self.texel.times(4)),
                _ => return None,
            };
            words.push(value.0);
        }
        words.extend((mask != ImageOperands::None).then_some(mask.0));
        for flag in mask.flags() {
            let values = match flag {
                ImageOperands::Grad => [(); 2].map(|()| shader.value(FLOAT.times(self.dimensions))).to_vec(),
                ImageOperands::ConstOffset => vec![match self.dimensions {
                    1 => shader.builder.constant_of(1),
                    2 => shader.builder.constant_of([1, 1]),
                    _ => shader.builder.constant_of([1, 0, -1]),
                }],
                ImageOperands::Sample => vec![shader.value(INT.times(1))],
                _ => vec![shader.value(coordinate.times(1))],
            };
            words.extend(values.iter().map(|value| value.0));
        }

        let sizes = if self.dim == Dim::Cube { 2 } else { self.dimensions } + u32::from(self.is_arrayed());
        let result = match op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => INT.times(sizes),
            Op::ImageQueryLevels | Op::ImageQuerySamples => INT.times(1),
            Op::ImageQueryLod => FLOAT.times(2),
            _ if is_depth && op != Op::ImageDrefGather => FLOAT.times(1),
            _ => self.texel.times(4),
        };
        let result = info.has_type().then(|| shader.ty(result));
        let name = format!("{} {} {:?} {} {mask}", info.name(), self.dim, self.form, self.texel.times(1));
        shader.finish(name, op, result, &words)
    }
}

fn atomic(op: Op, scalar: Scalar, class: StorageClass) -> Option<Case> {
    let info = op.info()?;
    let mut shader = Shader::new(Stage::Compute);
    let ty = shader.ty(scalar.times(1));
    if scalar == Scalar::Uint(64) {
        shader.builder.add_capability(Capability::Int64Atomics);
    }
    let pointer = match class {
        StorageClass::StorageBuffer => shader.own_element(ty, 1),
        StorageClass::Workgroup => shader.builder.variable(class, ty, None),
        _ => texel_pointer(&mut shader, scalar, ty)?,
    };
    let mut words = vec![pointer.0];
    // The pointer is the first of the ids.
    let others = info.operands().iter().skip_while(|operand| operand.kind != OperandKind::IdRef).skip(1);
    for operand in others {
        words.push(match operand.kind {
            OperandKind::IdScope => shader.builder.constant_of(Scope::Device.0).0,
            OperandKind::IdMemorySemantics => shader.builder.constant_of(0_u32).0,
            _ => shader.value(scalar.times(1)).0,
        });
    }
    shader.finish(format!("{} {} {class}", info.name(), scalar.times(1)), op, info.has_type().then_some(ty), &words)
}

fn texel_pointer(shader: &mut Shader, scalar: Scalar, ty: Id) -> Option<Id> {
    let format = match scalar {
        INT => ImageFormat::R32i,
        UINT => ImageFormat::R32ui,
        FLOAT => ImageFormat::R32f,
        _ => return None,
    };
    let coordinate = shader.value(INT.times(2));
    let builder = &mut shader.builder;
    let image = builder.image_type(ImageType::storage(ty, Dim::Dim2D, format));
    let image = builder.descriptor(StorageClass::UniformConstant, image, 0, 1);
    let pointer = builder.pointer_type(StorageClass::Image, ty);
    let sample = builder.constant_of(0);
    Some(builder.image_texel_pointer(pointer, image, coordinate, sample))
}
