//! Sampling, reading, writing and querying images.

use spirv_kit_grammar::{BuiltIn, Dim, Effects, ExecutionModel, Op};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::glsl::indices;
use crate::glsl::types::{dimension_name, native_image, native_texel};
use crate::transform::interface::built_in_input;
use crate::tree::{Args, Base, BinaryOp, Expr, Image, ImageAccess, Kind, Number, Ty, Type};

const SPARSE: Feature = extension(&["GL_ARB_sparse_texture2"], 450, NO_ES);
const SHADOW_LOD: Feature = extension(&["GL_EXT_texture_shadow_lod"], 130, 320);
const GATHER: Feature = feature("gathering", core(400).or(&["GL_ARB_gpu_shader5"], 150), core(310));

/// A call in the making.
struct Call {
    name: String,
    args: Args,
    /// What comes after a sparse function's texel: a bias or a component.
    last: Option<Expr>,
    components: u8,
}

impl Lower<'_, '_, '_> {
    pub(super) fn image_access(&mut self, access: ImageAccess) -> Result<Expr> {
        let is_shadow = self
            .program
            .as_image(self.program[access.image].ty)
            .is_some_and(|image| image.depth && !image.multisampled)
            && matches!(self.program.type_of(access.image), Type::SampledImage(_));
        if is_shadow && access.reference.is_none() {
            return Err(self.program.unsupported("GLSL cannot use one sampler both with and without depth comparison"));
        }
        let Call { mut name, mut args, last, components } = match access.op {
            Op::ImageFetch => self.fetch(&access)?,
            Op::ImageRead if access.ty.dim == Dim::SubpassData => self.subpass_load(&access)?,
            Op::ImageRead | Op::ImageWrite => self.storage_access(&access)?,
            Op::ImageGather | Op::ImageDrefGather => self.gather(&access)?,
            _ => self.sample(&access)?,
        };
        if access.op == Op::ImageWrite {
            return Ok(self.call(&name, &args));
        }
        let texel = native_texel(access.ty).with_components(components);
        if !access.sparse {
            args.extend(last);
            let value = self.call_as(&name, texel, &args);
            return Ok(self.fit(value, self.ty()));
        }
        self.need(&SPARSE)?;
        let vendor = if name.ends_with("AMD") || name.ends_with("ARB") { "" } else { "ARB" };
        name = format!("sparse{}{}{vendor}", name[..1].to_uppercase(), &name[1..]);
        let ty = self.program.intern(texel);
        let int = self.program.intern(Number::INT);
        let place = self.program.named_temporary("texel", ty);
        args.push(place);
        args.extend(last);
        let code = self.program.intrinsic_with(&name, int, &args, self.program[self.expr].effects | Effects::WRITES);
        let code = self.program.anchor(code);
        let value = self.program.load(place);
        let wanted = self.program.part_type(self.ty(), 1);
        let value = self.fit(value, wanted);
        Ok(self.program.pair(self.ty(), code, value))
    }

    /// As many components of a value as `ty` has, with its components.
    fn fit(&mut self, value: Expr, ty: Ty) -> Expr {
        let wanted = self.program.as_number(ty).unwrap_or(self.program.number_of(value));
        let value = self.program.swizzle(value, 0..wanted.components);
        self.program.convert(value, wanted)
    }

    /// `components` components of a coordinate, offset or gradient. Where the target adds a dimension, that gets `filler`.
    fn position(&mut self, image: Image, value: Expr, components: u8, filler: f64) -> Expr {
        let value = self.program.swizzle(value, 0..components);
        let number = self.program.number_of(value);
        let scalar = if number.is_integer() { Number::INT } else { Number::FLOAT };
        let value = self.program.convert(value, scalar.with_components(number.components));
        if image.dim != Dim::Dim1D || !self.dialect.target.is_es() {
            return value;
        }
        let filler = if number.is_integer() { self.program.int(0) } else { self.program.float(scalar, filler) };
        let mut parts = Args::from_slice(&[self.program.swizzle(value, [0]), filler]);
        parts.extend((components > 1).then(|| self.program.swizzle(value, 1..components)));
        self.program.vector(scalar.with_components(components + 1), &parts)
    }

    /// The coordinates of a texel. A cube's face and layer are one.
    pub(super) fn texel_position(&mut self, image: Image, coordinate: Expr) -> Expr {
        self.position(image, coordinate, image.dimensions() + u8::from(image.arrayed && image.dim != Dim::Cube), 0.0)
    }

    fn offset(&mut self, access: &ImageAccess) -> Option<Expr> {
        access.offset.map(|offset| self.position(access.ty, offset, access.ty.dimensions(), 0.0))
    }

    fn as_float(&mut self, value: Expr) -> Expr {
        self.program.convert(value, Number::FLOAT)
    }

    fn sample(&mut self, access: &ImageAccess) -> Result<Call> {
        let image = access.ty;
        let native = native_image(&self.dialect.target, access.ty);
        let components = image.dimensions() + u8::from(image.arrayed || access.projective);
        let mut args = Args::from_slice(&[access.image, self.position(image, access.coordinate, components, 0.5)]);
        if let Some(reference) = access.reference {
            let reference = self.as_float(reference);
            let coordinate = args[1];
            let count = self.program.number_of(coordinate).components;
            let own = count - u8::from(access.projective);
            let mut parts = Args::from_slice(&[self.program.swizzle(coordinate, 0..own)]);
            parts.extend((own == 1).then(|| self.program.float(Number::FLOAT, 0.0)));
            parts.push(reference);
            parts.extend(access.projective.then(|| self.program.swizzle(coordinate, [own])));
            match own.max(2) + 1 + u8::from(access.projective) {
                total @ ..=4 => args[1] = self.program.vector(Number::FLOAT.with_components(total), &parts),
                _ => args.push(reference),
            }
        }
        let mut lod = access.lod.filter(|_| image.dim != Dim::Rect);
        let mut gradients =
            access.gradients.map(|both| both.map(|each| self.position(image, each, image.dimensions(), 0.0)));
        if access.reference.is_some() && (native.dim == Dim::Cube || native.arrayed && native.dim == Dim::Dim2D) {
            self.choose_level_of_layered_shadow(access, args[1], &mut lod, &mut gradients)?;
        }
        args.extend(lod.map(|lod| self.as_float(lod)));
        args.extend(gradients.into_iter().flatten());
        let offset = self.offset(access);
        if let Some(offset) = offset {
            self.need(&GLSL_130.called("offsets"))?;
            if !self.program.is_constant(offset) {
                self.need(&extension(&["GL_EXT_texture_offset_non_const"], 130, 300))?;
            }
            args.push(offset);
        }
        if let Some(min_lod) = access.min_lod {
            self.need(&extension(&["GL_ARB_sparse_texture_clamp"], 450, NO_ES))?;
            args.push(self.as_float(min_lod));
        }
        let mut name = String::from("texture");
        let mut suffix = if access.min_lod.is_some() { "ClampARB" } else { "" };
        let mut components = if access.reference.is_some() { 1 } else { 4 };
        if self.dialect.target.is_legacy() {
            let es = self.dialect.target.is_es();
            name = format!(
                "{}{}{}",
                if components == 1 { "shadow" } else { "texture" },
                dimension_name(native.dim),
                if image.arrayed { "Array" } else { "" }
            );
            if gradients.is_some() || lod.is_some() && self.program.entry.stage == ExecutionModel::Fragment {
                self.need(&feature(
                    "a chosen level",
                    ext(&["GL_ARB_shader_texture_lod"], 110),
                    ext(&["GL_EXT_shader_texture_lod"], 100),
                ))?;
                suffix = if es {
                    "EXT"
                } else if gradients.is_some() {
                    "ARB"
                } else {
                    ""
                };
            }
            if es
                && (components == 1 || image.dim == Dim::Dim3D && suffix == "EXT")
                && (lod.is_some() || gradients.is_some() || access.bias.is_some())
            {
                self.need(&GLSL_130.called("a chosen level of this image"))?;
            }
            (components, suffix) = if es && components == 1 { (1, "EXT") } else { (4, suffix) };
        }
        let parts = [
            (access.projective, "Proj"),
            (lod.is_some(), "Lod"),
            (gradients.is_some(), "Grad"),
            (offset.is_some(), "Offset"),
            (true, suffix),
        ];
        name.extend(parts.into_iter().filter(|part| part.0).map(|part| part.1));
        Ok(Call { name, args, last: access.bias.map(|bias| self.as_float(bias)), components })
    }

    /// Core GLSL has few of the ways to choose a level for depth cubes and arrays. Gradients can stand for some.
    fn choose_level_of_layered_shadow(
        &mut self,
        access: &ImageAccess,
        coordinate: Expr,
        lod: &mut Option<Expr>,
        gradients: &mut Option<[Expr; 2]>,
    ) -> Result<()> {
        let target = &self.dialect.target;
        let native = native_image(target, access.ty);
        let is_cube_array = native.dim == Dim::Cube && native.arrayed;
        let gradient = Number::FLOAT.with_components(native.dimensions());
        let lacks_offset = access.offset.is_some() && !target.at_least(430, NO_ES);
        if gradients.is_some() {
            if is_cube_array {
                return Err(self.program.unsupported("GLSL cannot sample an array of depth cubes with gradients"));
            }
        } else if lod.is_some_and(|lod| self.is_zero(lod)) && !target.vulkan && !is_cube_array {
            // Gradients of zero choose the first level too, and need no extension of the driver.
            *lod = None;
            *gradients = Some([self.program.float(gradient, 0.0); 2]);
        } else if lod.is_some() || native.arrayed && access.bias.is_some() {
            self.need(&SHADOW_LOD)?;
        } else if lacks_offset {
            let position = self.program.swizzle(coordinate, 0..native.dimensions());
            *gradients = Some(["dFdx", "dFdy"].map(|name| self.call_as(name, gradient, &[position])));
        }
        Ok(())
    }

    fn gather(&mut self, access: &ImageAccess) -> Result<Call> {
        self.need(&GATHER)?;
        if access.bias.is_some() || access.lod.is_some() {
            return Err(self.program.unsupported("gathering at a chosen level has no translation"));
        }
        let components = access.ty.dimensions() + u8::from(access.ty.arrayed);
        let mut args = Args::from_slice(&[access.image, self.position(access.ty, access.coordinate, components, 0.5)]);
        args.extend(access.reference.map(|reference| self.as_float(reference)));
        let mut name = String::from("textureGather");
        if let Some(offset) = self.offset(access) {
            self.need(if self.program.is_constant(offset) { &ALWAYS } else { &GPU_SHADER5 })?;
            name.push_str("Offset");
            args.push(offset);
        } else if let Some(offsets) = access.offsets {
            self.need(&GPU_SHADER5)?;
            name.push_str("Offsets");
            args.push(offsets);
        }
        let component = access.value.filter(|&component| !self.is_zero(component));
        Ok(Call { name, args, last: component.map(|component| self.integer(component, Base::Int)), components: 4 })
    }

    /// Functions of a sampler can take a bare texture only with an extension.
    fn without_sampler(&mut self, image: Expr) -> Result<()> {
        if matches!(self.program.type_of(image), Type::Image(image) if !image.storage) && self.dialect.target.vulkan {
            self.need(&extension(&["GL_EXT_samplerless_texture_functions"], 140, 310))?;
        }
        Ok(())
    }

    fn fetch(&mut self, access: &ImageAccess) -> Result<Call> {
        self.need(&GLSL_130.called("fetching texels"))?;
        self.without_sampler(access.image)?;
        let mut position = self.texel_position(access.ty, access.coordinate);
        let mut offset = self.offset(access);
        let takes_offset = !access.ty.multisampled && access.ty.dim != Dim::Buffer;
        if let Some(offset) = offset.take_if(|offset| !takes_offset || !self.program.is_constant(*offset)) {
            let number = self.program.number_of(position);
            let zero = self.program.int(0);
            let offset = if access.ty.arrayed { self.program.vector(number, &[offset, zero]) } else { offset };
            position = self.program.binary(BinaryOp::Add, position, offset);
        }
        let mut args = Args::from_slice(&[access.image, position]);
        if !matches!(access.ty.dim, Dim::Buffer | Dim::Rect) {
            let level = access.sample.or(access.lod).unwrap_or_else(|| self.program.int(0));
            args.push(self.integer(level, Base::Int));
        }
        args.extend(offset);
        Ok(Call {
            name: if offset.is_some() { "texelFetchOffset" } else { "texelFetch" }.into(),
            args,
            last: None,
            components: 4,
        })
    }

    fn subpass_load(&mut self, access: &ImageAccess) -> Result<Call> {
        let sample = access.sample.map(|sample| self.integer(sample, Base::Int));
        if self.dialect.target.vulkan {
            return Ok(Call {
                name: "subpassLoad".into(),
                args: Args::from_slice(&[access.image]),
                last: sample,
                components: 4,
            });
        }
        self.need(&GLSL_130.called("subpass inputs"))?;
        let pixel = built_in_input(self.program, BuiltIn::FragCoord, Number::FLOAT.with_components(4));
        self.program.fix_name(pixel, "gl_FragCoord");
        let pixel = self.program.read(pixel);
        let pixel = self.program.swizzle(pixel, 0..2);
        let args = [
            access.image,
            self.program.convert(pixel, Number::INT.with_components(2)),
            sample.unwrap_or_else(|| self.program.int(0)),
        ];
        Ok(Call { name: "texelFetch".into(), args: Args::from_slice(&args), last: None, components: 4 })
    }

    fn storage_access(&mut self, access: &ImageAccess) -> Result<Call> {
        let writes = access.op == Op::ImageWrite;
        let accessed = if writes { &mut self.dialect.written_images } else { &mut self.dialect.read_images };
        accessed.extend(self.program.root(access.image));
        let mut args = Args::from_slice(&[access.image, self.texel_position(access.ty, access.coordinate)]);
        args.extend(access.sample.or(access.lod).map(|index| self.integer(index, Base::Int)));
        if let Some(value) = access.value {
            let texel = native_texel(access.ty);
            let components = self.program.number_of(value).components;
            let value = self.program.convert(value, texel.with_components(components));
            args.push(self.program.swizzle(value, (0..4).map(|component| component.min(components - 1))));
        }
        let mut name = String::from(if writes { "imageStore" } else { "imageLoad" });
        if access.lod.is_some() {
            self.need(&extension(&["GL_AMD_shader_image_load_store_lod"], 450, NO_ES))?;
            name.push_str("LodAMD");
        }
        Ok(Call { name, args, last: None, components: 4 })
    }

    pub(super) fn image_query(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b] = self.program.operands(self.expr);
        if op == Op::ImageSparseTexelsResident {
            self.need(&SPARSE)?;
            let code = self.integer(a, Base::Int);
            return Ok(Some(self.call("sparseTexelsResidentARB", &[code])));
        }
        let Some(image) = self.program.as_image(self.program[a].ty) else { return Ok(None) };
        let (name, feature, extra) = match op {
            Op::SampledImage => return Ok(Some(self.sampled_image(a, b))),
            Op::Image => {
                let pair = if indices::is_non_uniform_mark(self.program, a) { self.program.arg(a, 0) } else { a };
                let is_built = self.program[pair].kind == Kind::Construct;
                return Ok(Some(if is_built { self.program.arg(pair, 0) } else { a }));
            }
            // Its user takes it apart.
            Op::ImageTexelPointer => return Ok(Some(self.expr)),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                return self.size(image, a, Some(b).filter(|_| op == Op::ImageQuerySizeLod)).map(Some);
            }
            Op::ImageQueryLod if image.multisampled => {
                return Err(self.program.unsupported("a multisampled image has no level to query"));
            }
            Op::ImageQueryLod => {
                let coordinate = self.position(image, b, image.dimensions(), 0.5);
                let name = if self.dialect.target.at_least(400, NO_ES) { "textureQueryLod" } else { "textureQueryLOD" };
                (
                    name,
                    feature("querying the level", core(400).or(&["GL_ARB_texture_query_lod"], 150), NEVER),
                    Some(coordinate),
                )
            }
            Op::ImageQueryLevels => ("textureQueryLevels", feature("counting levels", core(430), NEVER), None),
            Op::ImageQuerySamples => {
                let feature =
                    feature("counting samples", core(450).or(&["GL_ARB_shader_texture_image_samples"], 430), NEVER);
                (if image.storage { "imageSamples" } else { "textureSamples" }, feature, None)
            }
            _ => return Ok(None),
        };
        self.need(&feature)?;
        self.without_sampler(a)?;
        Ok(Some(self.call_signed(name, Base::Int, &Args::from_iter([a].into_iter().chain(extra)))))
    }

    /// A constructor's result is uniform unless it is marked itself, whatever its operands are
    /// (VUID-RuntimeSpirv-NonUniform-06274 wants the mark on what is sampled).
    fn sampled_image(&mut self, image: Expr, sampler: Expr) -> Expr {
        let program = &mut *self.program;
        let pair = program.add(Kind::Construct, program[self.expr].ty, &[image, sampler]);
        let has_marked_index = |handle: Expr| {
            let mut path = std::iter::successors(Some(handle), |&part| program.args(part).first().copied());
            path.any(|part| {
                program[part].kind == Kind::Index && indices::is_non_uniform_mark(program, program.arg(part, 1))
            })
        };
        if has_marked_index(image) || has_marked_index(sampler) {
            return program.intrinsic(indices::NON_UNIFORM_MARK, program[pair].ty, &[pair]);
        }
        pair
    }

    fn size(&mut self, image: Image, handle: Expr, level: Option<Expr>) -> Result<Expr> {
        self.need(&if image.storage {
            feature("sizes of images", core(430).or(&["GL_ARB_shader_image_size"], 330), core(310))
        } else {
            GLSL_130.called("sizes of images")
        })?;
        self.without_sampler(handle)?;
        let mut args = Args::from_slice(&[handle]);
        if !image.storage && !image.multisampled && !matches!(image.dim, Dim::Buffer | Dim::Rect) {
            let level = level.unwrap_or_else(|| self.program.int(0));
            args.push(self.integer(level, Base::Int));
        }
        let native = native_image(&self.dialect.target, image);
        let components = if native.dim == Dim::Cube { 2 } else { native.dimensions() } + u8::from(image.arrayed);
        let size = self.call_as(
            if image.storage { "imageSize" } else { "textureSize" },
            Number::INT.with_components(components),
            &args,
        );
        let size =
            self.program.swizzle(size, (0..components).filter(|&component| component != 1 || native.dim == image.dim));
        Ok(self.fit(size, self.ty()))
    }
}
