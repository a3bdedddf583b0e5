//! The editor's declarations that take ids, repeated on the builder so that a misuse names its call.

use spirv_kit_grammar::{Decoration, Op, StorageClass};

use super::{Builder, Scrutiny};
use crate::{Editor, Id, ImageType, Operands};

macro_rules! watched {
    ($($method:ident $(<$marker:ident>)? ($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        impl Builder {$(
            #[doc = concat!("[`Editor::", stringify!($method), "`], checked for misuse.")]
            #[track_caller]
            pub fn $method $(<$marker>)? (&mut self, $($parameter: $ty),*) $(-> $result)? {
                self.watched(Scrutiny::Full, |editor| Editor::$method(editor, $($parameter),*))
            }
        )*}
    };
}

watched! {
    intern<M>(op: Op, ty: Id, operands: impl Operands<M>) -> Id;
    vector_type(component: Id, count: u32) -> Id;
    matrix_type(column: Id, count: u32) -> Id;
    array_type(element: Id, length: u32) -> Id;
    runtime_array_type(element: Id) -> Id;
    struct_type(members: &[Id]) -> Id;
    image_type(image: ImageType) -> Id;
    sampled_image_type(image: Id) -> Id;
    pointer_type(class: StorageClass, pointee: Id) -> Id;
    function_type(result: Id, parameters: &[Id]) -> Id;
    scalar_constant(ty: Id, bits: u64) -> Id;
    composite_constant(ty: Id, constituents: &[Id]) -> Id;
    null_constant(ty: Id) -> Id;
    undef(ty: Id) -> Id;
    set_name(id: Id, name: impl AsRef<[u8]>);
    set_member_name(ty: Id, member: u32, name: impl AsRef<[u8]>);
    decorate<M>(id: Id, decoration: Decoration, parameters: impl Operands<M>);
    decorate_member<M>(ty: Id, member: u32, decoration: Decoration, parameters: impl Operands<M>);
}
