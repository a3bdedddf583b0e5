//! Textures, samplers and storage images.

use spirv_kit_grammar::{BuiltIn, Dim, Effects, Op, StorageClass};

use super::Lower;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::hlsl::types;
use crate::tree::{Args, Base, BinaryOp, Expr, Image, ImageAccess, Kind, Number, Ty};

/// A method's name, and its arguments after the coordinate.
type Call = (&'static str, Args);

impl Lower<'_, '_, '_> {
    fn sampler(&mut self, image: Expr) -> Result<Expr> {
        self.sampler_in(image, |hlsl, var| hlsl.samplers.get(&var).copied())
    }

    /// The first components of a vector.
    fn leading(&mut self, vector: Expr, count: u8, base: Base) -> Expr {
        let components = self.program.swizzle(vector, 0..count);
        self.with_32_bits(components, base)
    }

    fn texel_position(&mut self, ty: Image, coordinate: Expr) -> Expr {
        self.leading(coordinate, ty.dimensions() + u8::from(ty.arrayed && ty.dim != Dim::Cube), Base::Int)
    }

    /// `image[position]`, which the printer spells.
    fn texel(&mut self, image: Expr, ty: Image, coordinate: Expr, sample: Option<Expr>) -> Expr {
        let texel = self.program.intern(types::texel(ty));
        let position = self.texel_position(ty, coordinate);
        let args: Args = [image].into_iter().chain(sample.filter(|_| ty.multisampled)).chain([position]).collect();
        self.program.add(Kind::Op(Op::ImageTexelPointer), texel, &args)
    }

    /// A texel with another number of components; those that it lacks are as in `(0, 0, 0, 1)`.
    fn resized(&mut self, texel: Expr, to: Number) -> Expr {
        let from = self.program.number_of(texel);
        let mut parts = Args::from_slice(&[self.program.swizzle(texel, 0..from.components.min(to.components))]);
        for component in from.components..to.components {
            let scalar = from.with_components(1);
            let value = u8::from(component == 3);
            parts.push(if from.is_integer() {
                self.program.literal(scalar, value.into())
            } else {
                self.program.float(scalar, value.into())
            });
        }
        let texel = self.program.vector(from.with_components(to.components), &parts);
        self.program.convert(texel, to)
    }

    pub(super) fn image_access(&mut self, access: ImageAccess) -> Result<Expr> {
        let texture = self.program.texture_in(access.image);
        let mut texel = types::texel(access.ty);
        if let (Op::ImageWrite, Some(value)) = (access.op, access.value) {
            let place = self.texel(texture, access.ty, access.coordinate, access.sample);
            let value = self.resized(value, texel);
            return Ok(self.program.add_with(
                Kind::Op(Op::ImageWrite),
                Ty::default(),
                &[place, value],
                Effects::WRITES,
            ));
        }
        let is_load = matches!(access.op, Op::ImageFetch | Op::ImageRead);
        if !is_load && access.ty.dim == Dim::Rect {
            return Err(self.program.unsupported("HLSL cannot sample by coordinates that count texels"));
        }
        if self.dialect.target.is_legacy() {
            return self.legacy_sample(texture, access);
        }
        let mut args = Args::from_slice(&[texture]);
        let is_gather = matches!(access.op, Op::ImageGather | Op::ImageDrefGather);
        let (name, rest) = if is_load {
            self.load_texel(access)?
        } else {
            let (position, reference) = self.projected(access);
            args.extend([self.sampler(access.image)?, position].into_iter().chain(reference));
            if is_gather { self.gather(access)? } else { self.sample(access)? }
        };
        args.extend(rest);
        if access.reference.is_some() && !is_gather {
            texel = Number::FLOAT;
        }
        if !access.sparse {
            let value = self.method_as(name, texel, &args);
            return Ok(self.resized(value, self.result()));
        }
        self.need(ShaderModel::V5_0, "sparse textures")?;
        let status = self.out_argument("status", Number::UINT);
        let texel = self.program.intern(texel);
        args.push(status);
        let value = self.program.method(name, texel, &args, self.program[self.expr].effects | Effects::WRITES);
        let value = self.program.anchor(value);
        let wanted = self.program.part_type(self.ty(), 1);
        let value = self.resized(value, self.program.as_number(wanted).unwrap_or(Number::FLOAT));
        let status = self.program.load(status);
        Ok(self.program.pair(self.ty(), status, value))
    }

    /// The coordinate and the depth to compare with, after the projective division.
    fn projected(&mut self, access: ImageAccess) -> (Expr, Option<Expr>) {
        let components = access.ty.dimensions() + u8::from(access.ty.arrayed);
        let position = self.leading(access.coordinate, components, Base::Float);
        if !access.projective {
            return (position, access.reference);
        }
        let divisor = self.program.swizzle(access.coordinate, [components]);
        let mut divided = |value| self.program.binary(BinaryOp::Div, value, divisor);
        (divided(position), access.reference.map(divided))
    }

    /// The offset, or zero if later arguments need one before them.
    fn offset(&mut self, access: ImageAccess, has_more: bool) -> Option<Expr> {
        let components = access.ty.dimensions();
        match access.offset {
            Some(offset) => Some(self.leading(offset, components, Base::Int)),
            None => (has_more && access.ty.dim != Dim::Cube)
                .then(|| self.program.literal(Number::INT.with_components(components), 0)),
        }
    }

    fn sample(&mut self, access: ImageAccess) -> Result<Call> {
        if access.ty.texel.is_integer() {
            self.need(ShaderModel::V6_7, "sampling of integer textures")?;
        }
        let mut args: Args =
            access.bias.into_iter().chain(access.lod).chain(access.gradients.into_iter().flatten()).collect();
        let (plain, compared, model) = match () {
            () if access.bias.is_some() => ("SampleBias", "SampleCmpBias", ShaderModel::V6_8),
            () if access.lod.is_some() => ("SampleLevel", "SampleCmpLevel", ShaderModel::V6_7),
            () if access.gradients.is_some() => ("SampleGrad", "SampleCmpGrad", ShaderModel::V6_8),
            () => ("Sample", "SampleCmp", ShaderModel::V4_0),
        };
        let mut name = if access.reference.is_some() { compared } else { plain };
        if access.reference.is_some()
            && !args.is_empty()
            && args.iter().all(|&arg| self.is_zero(arg))
            && access.min_lod.is_none()
        {
            name = if access.bias.is_some() { "SampleCmp" } else { "SampleCmpLevelZero" };
            args.clear();
        } else if access.reference.is_some() {
            self.need(model, compared)?;
        }
        let has_clamp = !name.contains("Level") && (access.sparse || access.min_lod.is_some());
        args.extend(self.offset(access, has_clamp || access.sparse));
        if has_clamp {
            self.need(ShaderModel::V5_0, "clamps on the level of detail")?;
            args.push(access.min_lod.unwrap_or_else(|| self.program.float(Number::FLOAT, 0.0)));
        }
        Ok((name, args))
    }

    fn gather(&mut self, access: ImageAccess) -> Result<Call> {
        if access.bias.or(access.lod).is_some() {
            return Err(self.program.unsupported("HLSL gathers only from the first level"));
        }
        let mut args = Args::new();
        match access.offsets {
            Some(offsets) => args.extend((0..4).map(|index| {
                let offset = self.program.part(offsets, index);
                self.with_32_bits(offset, Base::Int)
            })),
            None => args.extend(self.offset(access, access.sparse)),
        }
        let is_simple =
            !access.sparse && access.offsets.is_none() && args.iter().all(|&offset| self.program.is_constant(offset));
        let (name, model) = match access.value.map(|component| self.known(component)).transpose()? {
            None => (if is_simple { "GatherCmp" } else { "GatherCmpRed" }, ShaderModel::V5_0),
            Some(0) if is_simple && !self.dialect.target.has(ShaderModel::V5_0) => ("Gather", ShaderModel::V4_1),
            Some(component) => (
                ["GatherRed", "GatherGreen", "GatherBlue", "GatherAlpha"][component.min(3) as usize],
                ShaderModel::V5_0,
            ),
        };
        self.need(model, name)?;
        Ok((name, args))
    }

    fn load_texel(&mut self, access: ImageAccess) -> Result<Call> {
        let ty = access.ty;
        let mut position = self.texel_position(ty, access.coordinate);
        let number = self.program.number_of(position);
        if let Some(fragment) =
            self.program.find_built_in(BuiltIn::FragCoord, StorageClass::Input).filter(|_| ty.dim == Dim::SubpassData)
        {
            let fragment = self.program.read(fragment);
            position = self.leading(fragment, 2, Base::Int);
        }
        if let Some(mut offset) = self.offset(access, false) {
            if ty.arrayed {
                let layer = self.program.int(0);
                offset = self.program.vector(number, &[offset, layer]);
            }
            position = self.program.binary(BinaryOp::Add, position, offset);
        }
        let is_texture = !types::is_writable(ty) && ty.dim != Dim::Buffer;
        if is_texture && !ty.multisampled {
            let level = access.lod.unwrap_or_else(|| self.program.int(0));
            let level = self.with_32_bits(level, Base::Int);
            position = self.program.vector(number.with_components(number.components + 1), &[position, level]);
        } else if access.lod.is_some_and(|level| !self.is_zero(level)) {
            return Err(self.program.unsupported("HLSL reads only the first level of a storage image"));
        }
        let mut args = Args::from_slice(&[position]);
        args.extend(access.sample.map(|sample| self.with_32_bits(sample, Base::Int)));
        args.extend(self.offset(ImageAccess { offset: None, ..access }, access.sparse && is_texture));
        Ok(("Load", args))
    }

    /// Model 3.0 passes a level, bias or divisor in the fourth component, and a depth to compare with in the third.
    fn legacy_sample(&mut self, sampler: Expr, access: ImageAccess) -> Result<Expr> {
        let compares = access.reference.is_some();
        if compares {
            self.dialect.target.need_exactly(self.program, "comparisons of depth")?;
        }
        match access.op {
            Op::ImageFetch | Op::ImageRead => self.need(ShaderModel::V4_0, "loads of texels")?,
            Op::ImageGather | Op::ImageDrefGather => {
                self.need(if compares { ShaderModel::V5_0 } else { ShaderModel::V4_1 }, "gathers")?
            }
            _ if access.offset.is_some_and(|offset| !self.is_zero(offset)) => {
                self.need(ShaderModel::V4_0, "offsets of samples")?
            }
            _ if access.sparse || access.min_lod.is_some() => self.need(ShaderModel::V5_0, "sparse textures")?,
            _ if compares && (access.ty.dimensions() > 2 || access.gradients.is_some()) => {
                self.need(ShaderModel::V4_0, "such comparisons of depth")?
            }
            _ => {}
        }
        let (position, reference) = self.projected(access);
        let (suffix, last) = match () {
            () if access.bias.is_some() => ("bias", access.bias),
            () if access.lod.is_some() => ("lod", access.lod),
            () if access.gradients.is_some() => ("grad", None),
            () if compares => ("proj", Some(self.program.float(Number::FLOAT, 1.0))),
            () => ("", None),
        };
        let mut args = Args::from_slice(&[sampler, position]);
        if let Some(last) = last {
            let zero = self.program.float(Number::FLOAT, 0.0);
            let unused = 3 - access.ty.dimensions() - u8::from(compares);
            let padding = std::iter::repeat_n(zero, unused.into());
            let parts: Args = [position].into_iter().chain(padding).chain(reference).chain([last]).collect();
            args[1] = self.program.vector(Number::FLOAT.with_components(4), &parts);
        }
        args.extend(access.gradients.into_iter().flatten());
        let name = format!("tex{}{suffix}", types::legacy_shape(access.ty));
        let texel = self.call_as(&name, Number::FLOAT.with_components(4), &args);
        Ok(self.resized(texel, self.result()))
    }

    pub(super) fn image_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let [image, b, c] = self.program.operands(self.expr);
        if op == Op::ImageSparseTexelsResident {
            let status = self.with_32_bits(image, Base::Uint);
            return Ok(Some(self.call("CheckAccessFullyMapped", &[status])));
        }
        let Some(ty) = self.program.as_image(self.program[image].ty) else { return Ok(None) };
        let texture = self.program.texture_in(image);
        Ok(Some(match op {
            // Their users take them apart.
            Op::SampledImage | Op::Image => self.expr,
            Op::ImageTexelPointer if types::texel(ty).is_scalar() => self.texel(image, ty, b, Some(c)),
            Op::ImageTexelPointer => {
                return Err(self.program.unsupported("an atomic operation needs an image format of one component"));
            }
            Op::ImageQueryLod => {
                self.need(ShaderModel::V4_1, "queries of the level of detail")?;
                let args = [texture, self.sampler(image)?, self.leading(b, ty.dimensions(), Base::Float)];
                let names = ["CalculateLevelOfDetail", "CalculateLevelOfDetailUnclamped"];
                let levels = names.map(|name| self.method_as(name, Number::FLOAT, &args));
                let levels = self.program.vector(Number::FLOAT.with_components(2), &levels);
                self.as_result(levels)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                let value = self.dimensions(op, texture, ty, b)?;
                self.resized(value, self.result())
            }
            _ => return Ok(None),
        }))
    }

    fn dimensions(&mut self, op: Op, texture: Expr, ty: Image, level: Expr) -> Result<Expr> {
        self.need(ShaderModel::V4_0, "queries of a texture's size")?;
        if ty.dim == Dim::Buffer {
            self.need(ShaderModel::V5_0, "queries of a texel buffer's size")?;
        }
        let is_cube = ty.dim == Dim::Cube;
        let is_writable = types::is_writable(ty);
        let has_levels = !is_writable && !ty.multisampled && ty.dim != Dim::Buffer;
        let names = ["width", "height", "depth"].into_iter().take(usize::from(ty.dimensions() - u8::from(is_cube)));
        let names = names.chain((ty.arrayed || is_cube && is_writable).then_some("layers"));
        let sizes: Args = names.map(|name| self.out_argument(name, Number::UINT)).collect();
        let count = (has_levels || ty.multisampled).then(|| self.out_argument("count", Number::UINT));
        let level =
            if op == Op::ImageQuerySizeLod { self.with_32_bits(level, Base::Uint) } else { self.program.uint(0) };
        let args: Args =
            [texture].into_iter().chain(has_levels.then_some(level)).chain(sizes.clone()).chain(count).collect();
        self.run_method("GetDimensions", &args);
        if matches!(op, Op::ImageQueryLevels | Op::ImageQuerySamples) {
            return Ok(match count {
                Some(count) => self.program.load(count),
                None => self.program.uint(1),
            });
        }
        let mut sizes: Args = sizes.into_iter().map(|size| self.program.load(size)).collect();
        if is_cube && is_writable {
            sizes[2] = self.with_constant(BinaryOp::Div, sizes[2], 6);
        }
        Ok(self.program.vector(Number::UINT.with_components(sizes.len() as u8), &sizes))
    }
}
