//! Handles of types, and the layout of structs.

use std::ffi::c_uint;
use std::ptr::NonNull;

use spirv_kit::cross::front::compat::{ArrayDimension, FlatType};
use spirv_kit::grammar::StorageClass;
use spirv_kit::ir::{Id, ImageType};

use super::compiler::{Compiler, ask, run};
use super::{NO_ENUMERANT, Outcome, Status, bad_argument, give, need};
use crate::boundary::Out;

/// `spvc_type_s`
pub(super) struct TypeHandle {
    pub(super) flat: FlatType,
    members: Vec<Id>,
}

impl TypeHandle {
    fn dimension(&self, index: c_uint) -> Option<ArrayDimension> {
        self.flat.dimensions.get(index as usize).copied()
    }

    fn image<T: Default>(&self, property: impl FnOnce(ImageType) -> T) -> T {
        self.flat.image.map(property).unwrap_or_default()
    }
}

pub(super) fn size(bytes: u64) -> Outcome<usize> {
    usize::try_from(bytes).map_err(|_| bad_argument(format!("a size of {bytes} bytes does not fit a size_t")))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_type_handle(compiler: Option<&mut Compiler>, id: u32) -> Option<NonNull<TypeHandle>> {
    ask(compiler, |compiler| {
        let id = Id(id);
        if compiler.types[id].is_none() {
            let flat = compiler.inner.flat_type(id)?;
            let members = compiler.inner.member_types(&flat).to_vec();
            compiler.types[id] = Some(compiler.arena.keep(TypeHandle { flat, members }));
        }
        Ok(compiler.types[id])
    })
}

/// Declares functions that each give a property of a type, and zero for a null one.
macro_rules! properties {
    ($($name:ident($ty:ident $(, $index:ident)?) -> $result:ty = $value:expr;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Option<&TypeHandle> $(, $index: c_uint)?) -> $result {
            handle.map(|$ty| $value).unwrap_or_default()
        }
    )+};
}

properties! {
    spvc_type_get_base_type_id(ty) -> u32 = ty.flat.base_id.0;
    spvc_type_get_basetype(ty) -> c_uint = ty.flat.base as c_uint;
    spvc_type_get_bit_width(ty) -> c_uint = ty.flat.width;
    spvc_type_get_vector_size(ty) -> c_uint = ty.flat.vector_size;
    spvc_type_get_columns(ty) -> c_uint = ty.flat.columns;
    spvc_type_get_storage_class(ty) -> u32 = ty.flat.storage.unwrap_or(StorageClass::Generic).0;
    spvc_type_get_num_array_dimensions(ty) -> c_uint = ty.flat.dimensions.len() as c_uint;
    spvc_type_array_dimension_is_literal(ty, index) -> bool = matches!(ty.dimension(index), Some(ArrayDimension::Literal(_)));
    spvc_type_get_array_dimension(ty, index) -> u32 = match ty.dimension(index) {
        Some(ArrayDimension::Literal(number) | ArrayDimension::Constant(Id(number))) => number,
        None => 0,
    };
    spvc_type_get_num_member_types(ty) -> c_uint = ty.members.len() as c_uint;
    spvc_type_get_member_type(ty, index) -> u32 = ty.members.get(index as usize).map_or(0, |member| member.0);
    spvc_type_get_image_sampled_type(ty) -> u32 = ty.image(|image| image.sampled_type.0);
    spvc_type_get_image_dimension(ty) -> u32 = ty.image(|image| image.dim.0);
    spvc_type_get_image_is_depth(ty) -> bool = ty.image(|image| image.depth == 1);
    spvc_type_get_image_arrayed(ty) -> bool = ty.image(|image| image.arrayed != 0);
    spvc_type_get_image_multisampled(ty) -> bool = ty.image(|image| image.multisampled != 0);
    spvc_type_get_image_is_storage(ty) -> bool = ty.image(|image| image.sampled == 2);
    spvc_type_get_image_storage_format(ty) -> u32 = ty.image(|image| image.format.0);
    spvc_type_get_image_access_qualifier(ty) -> u32 = ty.image(|image| image.access.map_or(NO_ENUMERANT, |access| access.0));
}

/// The struct within a type's pointers and arrays.
fn structure(handle: Option<&TypeHandle>) -> Outcome<Id> {
    Ok(need(handle)?.flat.base_id)
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_declared_struct_size(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    out: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| give(out, size(compiler.inner.struct_size(structure(ty)?, 0)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_declared_struct_size_runtime_array(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    length: usize,
    out: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| give(out, size(compiler.inner.struct_size(structure(ty)?, length as u64)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_declared_struct_member_size(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    member: c_uint,
    out: Out<'_, usize>,
) -> Status {
    run(compiler, |compiler| give(out, size(compiler.inner.member_size(structure(ty)?, member)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_type_struct_member_offset(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    member: c_uint,
    out: Out<'_, c_uint>,
) -> Status {
    run(compiler, |compiler| give(out, compiler.inner.member_offset(structure(ty)?, member)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_type_struct_member_array_stride(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    member: c_uint,
    out: Out<'_, c_uint>,
) -> Status {
    run(compiler, |compiler| give(out, compiler.inner.member_array_stride(structure(ty)?, member)?))
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_type_struct_member_matrix_stride(
    compiler: Option<&mut Compiler>,
    ty: Option<&TypeHandle>,
    member: c_uint,
    out: Out<'_, c_uint>,
) -> Status {
    run(compiler, |compiler| give(out, compiler.inner.member_matrix_stride(structure(ty)?, member)?))
}
