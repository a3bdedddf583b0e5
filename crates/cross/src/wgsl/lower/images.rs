//! Sampling, loading, storing and measuring textures.

use spirv_kit_grammar::{BuiltIn, Dim, Op};

use super::Lower;
use crate::error::Result;
use crate::tree::{Args, Base, BinaryOp, Expr, Image, ImageAccess, Kind, Number, Type, Var};
use crate::wgsl::{constants, stage, textures};

const CUBE_FACES: u32 = 6;

/// A texture variable, as WGSL declares it and as the module does.
#[derive(Clone, Copy)]
struct Texture {
    var: Var,
    handle: Expr,
    declared: Image,
    original: Image,
}

impl Texture {
    /// Whether one row of a texture of two dimensions stands for one of one.
    fn is_row(self) -> bool {
        self.original.dim == Dim::Dim1D && self.declared.dim == Dim::Dim2D
    }

    /// The coordinates that the module gives before the layer. A storage image's face counts as its layer.
    fn dimensions(self) -> u8 {
        if self.is_row() { 1 } else { self.declared.dimensions() }
    }
}

impl Lower<'_, '_, '_> {
    /// The global that a handle is loaded from.
    fn variable_of(&self, handle: Expr) -> Result<Var> {
        let var = self.program.as_variable(handle).filter(|&var| self.program[var].class().is_some());
        var.ok_or_else(|| self.program.unsupported("a texture or sampler in WGSL must be one known variable"))
    }

    fn texture(&mut self, image: Expr) -> Result<Texture> {
        let loaded = self.program.texture_in(image);
        let var = self.variable_of(loaded)?;
        let (Type::Image(declared), Some(original)) =
            (self.program[self.program[var].ty], self.program.as_image(self.program[loaded].ty))
        else {
            return Err(self.program.unsupported("a texture or sampler in WGSL must be one known variable"));
        };
        textures::view_dimension(declared).map_err(|cause| self.program.unsupported(cause))?;
        Ok(Texture { var, handle: self.program.read(var), declared, original })
    }

    pub(super) fn image_access(&mut self, access: ImageAccess) -> Result<Expr> {
        let lacking = match () {
            () if access.sparse => Some("sparse textures"),
            () if access.min_lod.is_some() => Some("lower bound for the level of detail"),
            () if access.offsets.is_some() => Some("gather with four offsets"),
            () => None,
        };
        if let Some(lacking) = lacking {
            return Err(self.program.unsupported(format_args!("WGSL has no {lacking}")));
        }
        let texture = self.texture(access.image)?;
        match access.op {
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => self.texel_access(access, texture),
            _ => self.sample(access, texture),
        }
    }

    /// The first components of a vector, with `height` added for a row.
    fn coordinates(&mut self, texture: Texture, vector: Expr, base: Base, height: f64) -> Expr {
        let own = self.program.swizzle(vector, 0..texture.dimensions());
        let own = self.with_32_bits(own, base);
        if !texture.is_row() {
            return own;
        }
        let scalar = Number::scalar(base, 32);
        let height =
            if base == Base::Float { self.program.float(scalar, height) } else { self.program.literal(scalar, 0) };
        self.program.vector(scalar.with_components(2), &[own, height])
    }

    fn texel_access(&mut self, access: ImageAccess, texture: Texture) -> Result<Expr> {
        let base = self.program.number_of(access.coordinate).base;
        let mut position = self.coordinates(texture, access.coordinate, base, 0.0);
        if let Some(offset) = access.offset {
            let offset = self.coordinates(texture, offset, base, 0.0);
            position = self.program.binary(BinaryOp::Add, position, offset);
        }
        if texture.original.dim == Dim::SubpassData {
            // The coordinate is relative to the fragment, and has to be zero.
            let fragment = stage::built_in_parameter(self.program, self.dialect, BuiltIn::FragCoord)?;
            let fragment = self.program.read(fragment);
            position = self.coordinates(texture, fragment, Base::Int, 0.0);
        }
        let mut args = Args::from_slice(&[texture.handle, position]);
        if texture.declared.arrayed {
            args.push(self.program.swizzle(access.coordinate, [texture.dimensions()]));
        }
        if texture.declared.dim == Dim::Cube
            || texture.declared.storage && access.lod.is_some_and(|level| !self.is_zero(level))
        {
            return Err(self
                .program
                .unsupported("WGSL cannot load from a cube, or choose a level of a storage texture"));
        }
        let resource = self.dialect.resources.entry(texture.var).or_default();
        if let Some(value) = access.value {
            resource.is_written = true;
            let value = self.with_component_type(value, texture.declared.texel);
            let missing = 4 - self.program.number_of(value).components;
            let mut parts = Args::from_elem(self.program.literal(texture.declared.texel, 0), missing.into());
            parts.insert(0, value);
            args.push(self.program.vector(texture.declared.texel.with_components(4), &parts));
            return Ok(self.call("textureStore", &args));
        }
        resource.is_read = true;
        if !texture.declared.storage {
            args.push(access.sample.or(access.lod).unwrap_or_else(|| self.program.int(0)));
        }
        Ok(self.texel("textureLoad", texture, &args))
    }

    /// A call that gives one texel, as the expression's type. A depth is the red of a color.
    fn texel(&mut self, name: &str, texture: Texture, args: &[Expr]) -> Expr {
        let texel = if texture.declared.depth {
            let depth = self.call_as(name, Number::FLOAT, args);
            let [zero, one] = [0.0, 1.0].map(|value| self.program.float(Number::FLOAT, value));
            self.program.vector(Number::FLOAT.with_components(4), &[depth, zero, zero, one])
        } else {
            self.call_as(name, texture.declared.texel.with_components(4), args)
        };
        let wanted = self.program.swizzle(texel, 0..self.result().components);
        self.as_result(wanted)
    }

    fn sample(&mut self, access: ImageAccess, texture: Texture) -> Result<Expr> {
        let is_gather = matches!(access.op, Op::ImageGather | Op::ImageDrefGather);
        let is_of_integers = texture.declared.texel.is_integer();
        if is_of_integers && !is_gather {
            return Err(self.program.unsupported("WGSL cannot sample a texture of integers"));
        }
        let compares = access.reference.is_some();
        let is_pair = self.program[access.image].kind == Kind::Op(Op::SampledImage);
        let owner = if is_pair { self.variable_of(self.program.arg(access.image, 1))? } else { texture.var };
        let sampler = textures::sampler_for(self.program, self.dialect, owner, compares);
        self.dialect.resources.entry(texture.var).or_default().is_sampled = true;
        self.dialect.resources.entry(sampler).or_default().must_not_filter |=
            is_of_integers || texture.declared.depth && !compares;

        let mut position = access.coordinate;
        let mut reference = access.reference.map(|reference| self.with_32_bits(reference, Base::Float));
        if access.projective {
            let divisor = self.program.swizzle(position, [texture.dimensions()]);
            let own = self.program.swizzle(position, 0..texture.dimensions());
            position = self.program.binary(BinaryOp::Div, own, divisor);
            let divisor = self.with_32_bits(divisor, Base::Float);
            reference = reference.map(|reference| self.program.binary(BinaryOp::Div, reference, divisor));
        }
        let mut args = Args::from_slice(&[texture.handle, self.program.read(sampler)]);
        args.push(self.coordinates(texture, position, Base::Float, 0.5));
        if texture.declared.arrayed {
            let layer = self.program.swizzle(access.coordinate, [texture.dimensions()]);
            args.push(self.nearest_integer(layer));
        }
        args.extend(reference);
        let name = match () {
            () if is_gather => self.gather_function(access, texture, &mut args)?,
            () if compares => self.comparing_function(access)?,
            () => self.sampling_function(access, texture, &mut args)?,
        };
        if let Some(offset) = access.offset {
            let values = constants::values(self.program, offset);
            if !values.is_some_and(|values| values.iter().all(|value| (-8.0..=7.0).contains(value))) {
                return Err(self.program.unsupported("an offset of a sample in WGSL must be a constant from -8 to 7"));
            }
            args.push(self.coordinates(texture, offset, Base::Int, 0.0));
        }
        if !is_gather && !compares {
            return Ok(self.texel(name, texture, &args));
        }
        let result = self.call_as(name, texture.declared.texel.with_components(self.result().components), &args);
        Ok(self.as_result(result))
    }

    fn nearest_integer(&mut self, value: Expr) -> Expr {
        if let Some(&[known]) = constants::values(self.program, value).as_deref() {
            return self.program.int(known.round_ties_even() as i32);
        }
        let rounded = self.program.intrinsic("round", self.program[value].ty, &[value]);
        self.program.convert(rounded, Number::INT)
    }

    fn gather_function(&mut self, access: ImageAccess, texture: Texture, args: &mut Args) -> Result<&'static str> {
        if access.bias.or(access.lod).is_some() {
            return Err(self.program.unsupported("WGSL gathers only from the first level"));
        }
        let Some(component) = access.value else { return Ok("textureGatherCompare") };
        let component = self.known(component)?;
        if component > if texture.declared.depth { 0 } else { 3 } {
            return Err(self.program.unsupported(format_args!("the texture has no component {component} in WGSL")));
        }
        if !texture.declared.depth {
            args.insert(0, self.program.int(component as i32));
        }
        Ok("textureGather")
    }

    fn comparing_function(&mut self, access: ImageAccess) -> Result<&'static str> {
        // Gradients of zero choose the first level, which is how GLSL samples that of an array or a cube.
        let mut given = access.lod.into_iter().chain(access.gradients.into_iter().flatten()).chain(access.bias);
        if !given.all(|operand| self.is_zero(operand)) {
            return Err(self.program.unsupported("WGSL compares depths only at the implicit level or the first"));
        }
        if access.lod.is_some() || access.gradients.is_some() {
            return Ok("textureSampleCompareLevel");
        }
        self.need_fragment_stage("sample at the implicit level").map(|()| "textureSampleCompare")
    }

    fn sampling_function(&mut self, access: ImageAccess, texture: Texture, args: &mut Args) -> Result<&'static str> {
        if let Some(level) = access.lod {
            // A depth is not filtered, so the nearest level is what a sampler would choose.
            args.push(if texture.declared.depth {
                self.nearest_integer(level)
            } else {
                self.with_32_bits(level, Base::Float)
            });
            return Ok("textureSampleLevel");
        }
        if texture.declared.depth && (access.bias.is_some() || access.gradients.is_some()) {
            return Err(self.program.unsupported("WGSL cannot sample a depth texture with a bias or with gradients"));
        }
        if let Some(gradients) = access.gradients {
            args.extend(gradients.map(|gradient| self.coordinates(texture, gradient, Base::Float, 0.0)));
            return Ok("textureSampleGrad");
        }
        self.need_fragment_stage("sample at the implicit level")?;
        args.extend(access.bias.map(|bias| self.with_32_bits(bias, Base::Float)));
        Ok(if access.bias.is_some() { "textureSampleBias" } else { "textureSample" })
    }

    pub(super) fn image_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let [image, level] = self.program.operands(self.expr);
        let name = match op {
            // Their users look through them.
            Op::SampledImage | Op::Image => return Ok(Some(self.expr)),
            Op::ImageTexelPointer => return Err(self.program.unsupported("WGSL has no atomics on textures")),
            Op::ImageQueryLod => return Err(self.program.unsupported("WGSL cannot ask for the level of detail")),
            Op::ImageQuerySize => return self.size(image, None).map(Some),
            Op::ImageQuerySizeLod => return self.size(image, Some(level)).map(Some),
            Op::ImageQueryLevels => "textureNumLevels",
            Op::ImageQuerySamples => "textureNumSamples",
            _ => return Ok(None),
        };
        let texture = self.texture(image)?;
        if texture.declared.storage {
            return Err(self.program.unsupported("a storage texture in WGSL has no levels or samples to count"));
        }
        let count = self.call_as(name, Number::UINT, &[texture.handle]);
        Ok(Some(self.as_result(count)))
    }

    fn size(&mut self, image: Expr, level: Option<Expr>) -> Result<Expr> {
        let texture = self.texture(image)?;
        let mut args = Args::from_slice(&[texture.handle]);
        args.extend(level.filter(|_| !texture.declared.storage));
        let dimensions = if texture.declared.dim == Dim::Cube { 2 } else { texture.declared.dimensions() };
        let extent = self.call_as("textureDimensions", Number::UINT.with_components(dimensions), &args);
        let mut parts = Args::from_slice(&[if texture.is_row() { self.program.swizzle(extent, [0]) } else { extent }]);
        if texture.original.arrayed {
            let mut layers = self.call_as("textureNumLayers", Number::UINT, &[texture.handle]);
            if texture.original.dim == Dim::Cube && texture.declared.storage {
                let faces = self.program.uint(CUBE_FACES);
                layers = self.program.binary(BinaryOp::Div, layers, faces);
            }
            parts.push(layers);
        }
        let size = self.program.vector(Number::UINT.with_components(self.result().components), &parts);
        Ok(self.as_result(size))
    }
}
