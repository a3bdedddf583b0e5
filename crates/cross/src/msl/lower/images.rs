//! Sampling, gathering, reading and writing textures.

use spirv_kit_grammar::{BuiltIn, Decoration, Dim, Effects, ExecutionModel, Op};

use super::Lower;
use crate::error::Result;
use crate::msl::metal::Metal;
use crate::msl::{built_ins, features, stages};
use crate::tree::{Args, BinaryOp, Expr, Image, ImageAccess, Kind, Number, Ty, Var};

const COMPONENTS: [&str; 4] = ["component::x", "component::y", "component::z", "component::w"];

impl Lower<'_, '_, '_> {
    pub(super) fn sampler_of(&mut self, image: Expr) -> Result<Expr> {
        let beside = |metal: &Metal<'_>, var| metal.companions.get(&var)?.sampler;
        // A constant sampler serves all the elements of an array.
        let single = self.program.root(image).and_then(|var| beside(self.dialect, var));
        match single.filter(|&sampler| !self.program.is_aggregate(self.program[sampler].ty)) {
            Some(sampler) => Ok(self.program.read(sampler)),
            None => self.sampler_in(image, beside),
        }
    }

    /// Whether Metal's texture has mipmaps, and takes offsets.
    pub(super) fn has_levels(&self, shape: Image) -> bool {
        !shape.multisampled && shape.dim != Dim::Buffer && self.dialect.texture_dim(shape) != Dim::Dim1D
    }

    pub(super) fn shape_of(&self, texture: Expr) -> Result<Image> {
        let shape = self.program.as_image(self.program[texture].ty);
        shape.ok_or_else(|| self.program.error(crate::ErrorKind::Invalid, "the operand is not an image"))
    }

    pub(super) fn image_access(&mut self, access: ImageAccess) -> Result<Expr> {
        if access.sparse {
            return Err(self.program.unsupported("reports on the residency of texels are not translated to Metal"));
        }
        let texture = self.program.texture_in(access.image);
        let shape = self.shape_of(texture)?;
        if access.reference.is_some() && (!shape.depth || shape.dim == Dim::Dim3D) {
            return Err(self.program.unsupported("Metal compares only with 2D and cube depth textures"));
        }
        let is_sampled = !matches!(access.op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite);
        if is_sampled
            && self.has_levels(shape)
            && access.offset.or(access.offsets).is_some_and(|offset| self.is_far(offset))
        {
            return Err(self.program.unsupported("Metal's texel offsets are from -8 to 7"));
        }
        let mut access = ImageAccess { ty: shape, ..access };
        if self.dialect.has_faces_as_layers(shape) {
            access = self.access_to_face(texture, access)?;
        }
        let companions =
            self.program.root(texture).and_then(|var| self.dialect.companions.get(&var).copied()).unwrap_or_default();
        let mut texel = match access.op {
            Op::ImageWrite if shape.multisampled => {
                return Err(self.program.unsupported("Metal cannot write a multisampled texture"));
            }
            Op::ImageWrite if shape.depth => {
                return Err(self.program.unsupported("Metal cannot write a depth texture"));
            }
            Op::ImageWrite => return Ok(self.write(texture, access)),
            Op::ImageGather | Op::ImageDrefGather => {
                return self.gather(texture, access).map(|texel| self.as_result(texel));
            }
            Op::ImageFetch | Op::ImageRead => match companions.attachment {
                Some(color) => self.fetch(color, access)?,
                None => self.read(texture, access)?,
            },
            _ => match companions.ycbcr {
                Some(planes) => self.sample_ycbcr(texture, access, planes)?,
                None => self.sample(texture, access)?,
            },
        };
        let swizzle = if shape.storage { None } else { self.entry_of(texture) };
        if shape.depth && companions.attachment.is_none() && (swizzle.is_some() || !self.result().is_scalar()) {
            let [zero, one] = [0.0, 1.0].map(|value| self.program.float(Number::FLOAT, value));
            texel = self.program.vector(Number::FLOAT.with_components(4), &[texel, zero, zero, one]);
        }
        let texel = swizzle.map_or(texel, |swizzle| self.like_first("spvTextureSwizzle", &[texel, swizzle]));
        let wanted = self.program.swizzle(texel, 0..self.result().components);
        Ok(self.as_result(wanted))
    }

    /// Whether an offset is known to be outside Metal's range (MSL 4.1, 6.13).
    fn is_far(&self, offset: Expr) -> bool {
        let offset = self.program.spelled_out(offset);
        match self.program.as_literal(offset) {
            Some(bits) => !(-8..=7).contains(&self.program.number_of(offset).sign_extend(bits)),
            None => {
                self.program[offset].kind == Kind::Construct
                    && self.program.is_constant(offset)
                    && self.program.args(offset).iter().any(|&part| self.is_far(part))
            }
        }
    }

    fn texel_type(&mut self, shape: Image) -> Ty {
        self.program.intern(if shape.depth { Number::FLOAT } else { shape.texel.with_components(4) })
    }

    /// A coordinate, gradient or offset, with a row if a 2D texture stands for a 1D image.
    pub(super) fn in_plane(&mut self, shape: Image, value: Expr, row: u64) -> Expr {
        if !self.dialect.has_one_row(shape) {
            return value;
        }
        let number = self.program.number_of(value);
        let row = self.program.literal(number, row);
        self.program.vector(number.with_components(2), &[value, row])
    }

    /// The arguments that say which texel is meant.
    pub(super) fn texel_place(&mut self, texture: Expr, shape: Image, coordinate: Expr) -> Args {
        let all = self.unsigned(coordinate);
        let count = if shape.dim == Dim::Cube { 2 } else { shape.dimensions() };
        if self.dialect.texture_dim(shape) == Dim::Cube {
            let plane = self.program.swizzle(all, 0..2);
            let face = self.program.part(all, 2);
            let six = self.program.uint(6);
            let [side, layer] = [BinaryOp::Rem, BinaryOp::Div].map(|op| self.program.binary(op, face, six));
            return if shape.arrayed {
                Args::from_slice(&[plane, side, layer])
            } else {
                Args::from_slice(&[plane, face])
            };
        }
        let position = self.program.swizzle(all, 0..count);
        let position = match shape.dim {
            Dim::Buffer if !self.dialect.options.texture_buffer_native => self.wrap_into_rows(texture, position),
            _ => self.in_plane(shape, position, 0),
        };
        [position].into_iter().chain(shape.arrayed.then(|| self.program.part(all, count.into()))).collect()
    }

    /// Where a texel of a buffer is in the 2D texture that stands for that.
    fn wrap_into_rows(&mut self, texture: Expr, index: Expr) -> Expr {
        let width = match self.dialect.options.texel_buffer_texture_width {
            0 => self.extent(texture, "get_width", None),
            width => self.program.uint(width),
        };
        let parts = [BinaryOp::Rem, BinaryOp::Div].map(|op| self.program.binary(op, index, width));
        self.program.vector(Number::UINT.with_components(2), &parts)
    }

    /// The colour in the framebuffer, which is that of the fragment's own sample.
    fn fetch(&mut self, color: Var, access: ImageAccess) -> Result<Expr> {
        let is_own = |mut sample: Expr| {
            while self.program[sample].kind == Kind::Convert {
                sample = self.program.arg(sample, 0);
            }
            let var = self.program.as_variable(sample);
            var.is_some_and(|var| self.program[var].decorations.built_in() == Some(BuiltIn::SampleId))
        };
        if !access.sample.is_none_or(is_own) {
            return Err(self
                .program
                .unsupported("a fetch from the framebuffer gives only the sample that is being shaded"));
        }
        Ok(self.program.read(color))
    }

    fn read(&mut self, texture: Expr, access: ImageAccess) -> Result<Expr> {
        let shape = access.ty;
        let mut coordinate = access.coordinate;
        let number = self.program.number_of(coordinate);
        if shape.dim == Dim::SubpassData {
            let position = built_ins::value(self.program, self.dialect, BuiltIn::FragCoord)?;
            coordinate = self.program.swizzle(position, 0..2);
            if shape.arrayed {
                let pixel = self.unsigned(coordinate);
                let layer = stages::subpass_layer(self.program, self.dialect)?;
                coordinate = self.program.vector(Number::UINT.with_components(3), &[pixel, layer]);
            }
        }
        if let Some(offset) = access.offset {
            let offset = self.with_component_type(offset, number);
            let zero = self.program.literal(number.with_components(1), 0);
            let rest = usize::from(number.components.saturating_sub(self.program.number_of(offset).components));
            let parts: Args = [offset].into_iter().chain(std::iter::repeat_n(zero, rest)).collect();
            let offset = self.program.vector(number, &parts);
            coordinate = self.program.binary(BinaryOp::Add, coordinate, offset);
        }
        // A thread sees its own writes only after a fence.
        let is_written = |var: Var| shape.storage && !self.program[var].decorations.has(Decoration::NonWritable);
        if self.dialect.options.readwrite_texture_fences && self.program.root(texture).is_some_and(is_written) {
            crate::msl::helpers::define(self.program, "spvImageFence");
            let fence = self.program.intrinsic_with("spvImageFence", Ty::default(), &[texture], Effects::ALL);
            self.program.anchor(fence);
        }
        let mut args = self.texel_place(texture, shape, coordinate);
        args.insert(0, texture);
        args.extend(access.sample.or(access.lod.filter(|_| self.has_levels(shape))).map(|own| self.unsigned(own)));
        let ty = self.texel_type(shape);
        Ok(self.method("read", ty, &args))
    }

    fn write(&mut self, texture: Expr, access: ImageAccess) -> Expr {
        let shape = access.ty;
        let value = self.with_component_type(access.value.unwrap_or_default(), access.ty.texel);
        let last = self.program.number_of(value).components - 1;
        let mut args =
            Args::from_slice(&[texture, self.program.swizzle(value, (0..4).map(|component: u8| component.min(last)))]);
        args.extend(self.texel_place(texture, shape, access.coordinate));
        args.extend(access.lod.filter(|_| self.has_levels(shape)).map(|lod| self.unsigned(lod)));
        self.method("write", self.ty(), &args)
    }

    /// The texture, the sampler, the coordinates, the layer and the reference.
    fn sample_place(&mut self, texture: Expr, access: ImageAccess) -> Result<Args> {
        let shape = access.ty;
        let all = self.with_component_type(access.coordinate, Number::FLOAT);
        let count = shape.dimensions();
        let mut position = self.program.swizzle(all, 0..count);
        let next = self.program.swizzle(all, [count]);
        let mut reference = access.reference.map(|reference| self.with_component_type(reference, Number::FLOAT));
        if access.projective {
            position = self.program.binary(BinaryOp::Div, position, next);
            reference = reference.map(|reference| self.program.binary(BinaryOp::Div, reference, next));
        }
        if let Some(offset) = access.offset.filter(|_| !self.has_levels(shape)) {
            let width = self.extent(texture, "get_width", None);
            let [offset, width] = [offset, width].map(|own| self.with_component_type(own, Number::FLOAT));
            let step = self.program.binary(BinaryOp::Div, offset, width);
            position = self.program.binary(BinaryOp::Add, position, step);
        }
        let position = self.in_plane(shape, position, 0.5f32.to_bits().into());
        let mut args = Args::from_slice(&[texture, self.sampler_of(access.image)?, position]);
        if shape.arrayed {
            // Vulkan clamps the layer, and a negative float has no value as a `uint`.
            let zero = self.program.float(Number::FLOAT, 0.0);
            let layer = self.like_first("max", &[next, zero]);
            let layer = self.like_first("rint", &[layer]);
            args.push(self.unsigned(layer));
        }
        args.extend(reference);
        Ok(args)
    }

    fn offset(&mut self, shape: Image, offset: Expr) -> Expr {
        let offset = self.with_component_type(offset, Number::INT);
        self.in_plane(shape, offset, 0)
    }

    /// The gradients that choose a level of a 1D or 2D texture.
    fn gradients_for_level(&mut self, texture: Expr, shape: Image, level: Expr) -> [Expr; 2] {
        let level = self.with_component_type(level, Number::FLOAT);
        let texels = self.like_first("exp2", &[level]);
        let [across, down] = ["get_width", "get_height"].map(|method| {
            let size = self.extent(texture, method, None);
            let size = self.with_component_type(size, Number::FLOAT);
            self.program.binary(BinaryOp::Div, texels, size)
        });
        let zero = self.program.float(Number::FLOAT, 0.0);
        if shape.dim == Dim::Dim1D {
            return [across, zero];
        }
        [[across, zero], [zero, down]].map(|parts| self.program.vector(Number::FLOAT.with_components(2), &parts))
    }

    pub(super) fn sample(&mut self, texture: Expr, access: ImageAccess) -> Result<Expr> {
        let shape = access.ty;
        let compares = access.reference.is_some();
        let mut args = self.sample_place(texture, access)?;
        let mut lod = access.lod;
        let mut gradients = access.gradients;
        if lod.is_none() && gradients.is_none() {
            self.need_fragment("implicit levels of detail")?;
        }
        let bias = access.bias.filter(|&bias| !self.is_zero(bias));
        if gradients.is_some_and(|both| both.iter().all(|&own| self.is_zero(own))) {
            lod = Some(self.program.float(Number::FLOAT, 0.0));
            gradients = None;
        }
        let options = self.dialect.options;
        let is_level_biased = options.sample_dref_lod_array_as_grad
            && compares
            && shape.arrayed
            && shape.dim != Dim::Cube
            && self.program.entry.stage == ExecutionModel::Fragment
            && self.dialect.has(&features::COMPARISON_LEVELS);
        if let Some(level) = lod.take_if(|_| is_level_biased) {
            gradients = Some(self.gradients_for_level(texture, shape, level));
        }
        if self.has_levels(shape) {
            let has_other_level = lod.is_some_and(|lod| !self.is_zero(lod));
            if compares && (bias.is_some() || gradients.is_some() || has_other_level) {
                self.need(&features::COMPARISON_LEVELS)?;
            }
            for (class, value) in [("bias", bias), ("level", lod)] {
                let value = value.map(|value| self.with_component_type(value, Number::FLOAT));
                args.extend(value.map(|value| self.option(class, &[value])));
            }
            if let Some(both) = gradients {
                let both = both
                    .map(|own| self.with_component_type(own, Number::FLOAT))
                    .map(|own| self.in_plane(shape, own, 0));
                let [dx, dy] = both;
                args.push(match shape.dim {
                    Dim::Dim3D => self.option("gradient3d", &both),
                    Dim::Cube if options.agx_manual_cube_grad_fixup => {
                        let direction = args[2];
                        self.option("spvCubeGradients", &[direction, dx, dy])
                    }
                    Dim::Cube => self.option("gradientcube", &both),
                    _ => self.option("gradient2d", &both),
                });
            }
            if let Some(least) = access.min_lod {
                self.need(&features::MIN_LOD)?;
                let least = self.with_component_type(least, Number::FLOAT);
                args.push(self.option("min_lod_clamp", &[least]));
            }
            args.extend(access.offset.map(|offset| self.offset(shape, offset)));
        }
        let ty = self.texel_type(shape);
        Ok(self.method(if compares { "sample_compare" } else { "sample" }, ty, &args))
    }

    fn gather(&mut self, texture: Expr, access: ImageAccess) -> Result<Expr> {
        if access.bias.or(access.lod).is_some() {
            return Err(self.program.unsupported("Metal gathers only from the first level"));
        }
        let place = self.sample_place(texture, access)?;
        let component = access.value.map_or(Ok(0), |component| self.known(component))?.min(3);
        let Some(swizzle) = self.entry_of(texture) else { return Ok(self.gather_component(&place, access, component)) };
        let number = self.result().with_components(4);
        let component = self.program.uint(component);
        let source = self.like_first("spvSwizzleSource", &[swizzle, component]);
        let one = self.program.uint(1);
        let constant = self.program.binary(BinaryOp::Sub, source, one);
        let constant = self.with_component_type(constant, number);
        let mut result = self.program.splat(constant, 4);
        for component in 0..4 {
            let own = self.program.uint(component + 3);
            let gathered = self.gather_component(&place, access, component);
            let is_chosen = self.program.binary(BinaryOp::Equal, source, own);
            let gathered = self.as_result(gathered);
            result = self.program.ternary(is_chosen, gathered, result);
        }
        Ok(result)
    }

    fn gather_component(&mut self, place: &[Expr], access: ImageAccess, component: u32) -> Expr {
        let shape = access.ty;
        let number = if shape.depth { Number::FLOAT } else { shape.texel }.with_components(4);
        if shape.depth && component > 0 {
            return self.program.float(number, if component == 3 { 1.0 } else { 0.0 });
        }
        let ty = self.program.intern(number);
        let name = if access.reference.is_some() { "gather_compare" } else { "gather" };
        let gather = |lower: &mut Self, offset: Option<Expr>| {
            let mut args = Args::from_slice(place);
            let none = (component > 0 && shape.dim != Dim::Cube)
                .then(|| lower.program.literal(Number::INT.with_components(2), 0));
            args.extend(offset.map(|offset| lower.offset(shape, offset)).or(none));
            args.extend((component > 0).then(|| lower.word(COMPONENTS[component as usize])));
            lower.program.method(name, ty, &args, Effects::READS)
        };
        let Some(offsets) = access.offsets else { return gather(self, access.offset) };
        // The last texel of a footprint is the one at its origin.
        let texels = [0, 1, 2, 3].map(|index| {
            let offset = self.program.part(offsets, index);
            let footprint = gather(self, Some(offset));
            self.program.part(footprint, 3)
        });
        self.program.vector(number, &texels)
    }
}
