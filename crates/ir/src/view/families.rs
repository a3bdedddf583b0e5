//! Views that cover several opcodes. Each is made of the generated views, so the compiler checks its operand names.

use spirv_kit_grammar::{self as grammar, ImageOperands};

use crate::view::*;
use crate::{Id, InstRef};

/// Declares a view of several opcodes in terms of other views.
///
/// Each arm lists views, and then takes the family's fields from theirs as a struct pattern does: `sampled_image: image`
/// fills the field `image`. After a semicolon it may compute the fields that those views lack. Types may use the
/// lifetime `'m` of the module.
///
/// ```
/// use spirv_kit_ir::{Id, view, view_family};
///
/// view_family! {
///     /// An instruction that writes through a pointer.
///     pub struct Write<'m> {
///         /// Where it writes.
///         pointer: Id,
///         /// What it writes, if that is a value.
///         value: Option<Id>,
///     }
///     view::Store => { pointer, object; value = Some(object) },
///     view::CopyMemory | view::CopyMemorySized => { target: pointer; value = None },
/// }
/// ```
#[macro_export]
macro_rules! view_family {
    (
        $(#[$attribute:meta])* $visibility:vis struct $name:ident<$m:lifetime> $fields:tt
        $first:path $(| $second:path)* => $first_arm:tt,
        $($($other:path)|+ => $arm:tt,)*
    ) => {
        $crate::view_family!(@declare $(#[$attribute])* $visibility $name $m $fields);

        impl<$m> $crate::view::View<$m> for $name<$m> {
            #[inline(always)]
            fn describes(inst: $crate::InstRef<$m>) -> bool {
                inst.is::<$first>() $(|| inst.is::<$second>())* $($(|| inst.is::<$other>())+)*
            }

            // Arms that read the same positions compile to the same code, so most of these tests vanish.
            #[inline(always)]
            fn read(inst: $crate::InstRef<$m>) -> Self {
                $(if inst.is::<$second>() {
                    return $crate::view_family!(@read inst $second, $first_arm $fields);
                })*
                $($(if inst.is::<$other>() {
                    return $crate::view_family!(@read inst $other, $arm $fields);
                })+)*
                $crate::view_family!(@read inst $first, $first_arm $fields)
            }
        }
    };
    (
        @declare $(#[$attribute:meta])* $visibility:vis $name:ident $m:lifetime
        { $($(#[$field_attribute:meta])* $field:ident: $ty:ty),* $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name<$m> {
            /// The instruction itself.
            #[allow(dead_code, reason = "every view has it")]
            $visibility inst: $crate::InstRef<$m>,
            $($(#[$field_attribute])* $visibility $field: $ty,)*
        }
    };
    (
        @read $inst:ident $view:path,
        { $($operand:ident $(: $binding:ident)?),* $(; $($computed:ident = $value:expr),*)? }
        { $($(#[$field_attribute:meta])* $field:ident: $ty:ty),* $(,)? }
    ) => {{
        let $view { $($operand $(: $binding)?,)* .. } = $crate::view::View::read($inst);
        $($(let $computed = $value;)*)?
        Self { inst: $inst, $($field),* }
    }};
}

view_family! {
    /// `OpAccessChain` or `OpInBoundsAccessChain`.
    #[non_exhaustive]
    pub struct AnyAccessChain<'m> {
        /// The pointer that it starts from.
        base: Id,
        /// The steps into what `base` points to.
        indexes: &'m [Id],
    }
    AccessChain | InBoundsAccessChain => { base, indexes },
}

view_family! {
    /// `OpPtrAccessChain` or `OpInBoundsPtrAccessChain`.
    #[non_exhaustive]
    pub struct AnyPtrAccessChain<'m> {
        /// The pointer that it starts from.
        base: Id,
        /// By how many objects `base` is moved first.
        element: Id,
        /// The steps into that object.
        indexes: &'m [Id],
    }
    PtrAccessChain | InBoundsPtrAccessChain => { base, element, indexes },
}

view_family! {
    /// Any instruction that decorates an id or a struct member directly, and not through a group.
    #[non_exhaustive]
    pub struct AnyDecorate<'m> {
        /// The decorated id.
        target: Id,
        /// The member of `target` that is decorated, if not the whole.
        member: Option<u32>,
        /// The decoration.
        decoration: grammar::Decoration,
        /// Its literals, strings or ids.
        parameters: &'m [u32],
    }
    Decorate | DecorateId | DecorateString => { target, decoration, parameters; member = None },
    MemberDecorate | MemberDecorateIdEXT => {
        structure_type: target, member, decoration, parameters; member = Some(member)
    },
    MemberDecorateString => { struct_type: target, member, decoration, parameters; member = Some(member) },
}

view_family! {
    /// `OpExecutionMode` or `OpExecutionModeId`.
    #[non_exhaustive]
    pub struct AnyExecutionMode<'m> {
        /// The function of the entry points that it is for.
        entry_point: Id,
        /// The mode.
        mode: grammar::ExecutionMode,
        /// Its literals or ids.
        parameters: &'m [u32],
    }
    ExecutionMode | ExecutionModeId => { entry_point, mode, parameters },
}

view_family! {
    /// `OpExtInst` or `OpExtInstWithForwardRefsKHR`.
    #[non_exhaustive]
    pub struct AnyExtInst<'m> {
        /// The import of its set.
        set: Id,
        /// Its number in that set.
        instruction: u32,
        /// Its own operands. Some sets have literals among them.
        arguments: &'m [Id],
    }
    ExtInst | ExtInstWithForwardRefsKHR => { set, instruction, arguments },
}

view_family! {
    /// `OpVariable` or `OpUntypedVariableKHR`.
    #[non_exhaustive]
    pub struct AnyVariable<'m> {
        /// Where it lives.
        storage_class: grammar::StorageClass,
        /// Its first value.
        initializer: Option<Id>,
    }
    Variable | UntypedVariableKHR => { storage_class, initializer },
}

view_family! {
    /// `OpSelectionMerge` or `OpLoopMerge`.
    #[non_exhaustive]
    pub struct AnyMerge<'m> {
        /// The label of the block after the construct.
        merge_block: Id,
        /// The label of a loop's continue target.
        continue_target: Option<Id>,
    }
    SelectionMerge => { merge_block; continue_target = None },
    LoopMerge => { merge_block, continue_target; continue_target = Some(continue_target) },
}

view_family! {
    /// An atomic instruction on one pointer.
    #[non_exhaustive]
    pub struct Atomic<'m> {
        /// The memory that it works on.
        pointer: Id,
        /// The scope within which it is atomic.
        memory: Id,
        /// Its memory semantics; for a compare-exchange, those that hold when the values are equal.
        semantics: Id,
        /// The value that it stores, or combines with the old one.
        value: Option<Id>,
    }
    AtomicLoad | AtomicIIncrement | AtomicIDecrement | AtomicFlagTestAndSet | AtomicFlagClear => {
        pointer, memory, semantics; value = None
    },
    AtomicStore | AtomicExchange | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax
    | AtomicAnd | AtomicOr | AtomicXor | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
        pointer, memory, semantics, value; value = Some(value)
    },
    AtomicCompareExchange | AtomicCompareExchangeWeak => {
        pointer, memory, equal: semantics, value; value = Some(value)
    },
}

view_family! {
    /// An instruction that samples, gathers, fetches, reads or writes texels.
    #[non_exhaustive]
    pub struct ImageAccess<'m> {
        /// The image, or the sampled image.
        image: Id,
        /// Where in it.
        coordinate: Id,
        /// The reference value of a depth comparison.
        dref: Option<Id>,
        /// The level of detail, offsets and the like.
        image_operands: Mask<'m, ImageOperands>,
    }
    ImageFetch | ImageRead | ImageWrite | ImageSparseFetch | ImageSparseRead => {
        image, coordinate, image_operands; dref = None
    },
    ImageSampleImplicitLod | ImageSampleExplicitLod | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod
    | ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod | ImageSparseSampleProjImplicitLod
    | ImageSparseSampleProjExplicitLod | ImageGather | ImageSparseGather | ImageSampleFootprintNV => {
        sampled_image: image, coordinate, image_operands; dref = None
    },
    ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageSampleProjDrefImplicitLod
    | ImageSampleProjDrefExplicitLod | ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod
    | ImageSparseSampleProjDrefImplicitLod | ImageSparseSampleProjDrefExplicitLod | ImageDrefGather
    | ImageSparseDrefGather => {
        sampled_image: image, coordinate, dref, image_operands; dref = Some(dref)
    },
}

/// Whether the grammar gives an opcode a typed result and exactly `count` operands, all of them ids.
#[inline]
fn computes_from_ids(op: grammar::Op, count: usize) -> bool {
    let Some([ty, _result, operands @ ..]) = op.info().map(|info| info.operands()) else { return false };
    let is_one_id =
        |operand: &grammar::OperandInfo| operand.kind.is_id() && operand.quantifier == grammar::Quantifier::One;
    ty.kind == grammar::OperandKind::IdResultType && operands.len() == count && operands.iter().all(is_one_id)
}

/// Any instruction that computes a value from one id and nothing else, such as a negation or a conversion.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Unary<'m> {
    /// The instruction itself.
    pub inst: InstRef<'m>,
    /// Its operand.
    pub operand: Id,
}

impl<'m> View<'m> for Unary<'m> {
    #[inline]
    fn describes(inst: InstRef<'m>) -> bool {
        computes_from_ids(inst.op(), 1)
    }

    #[inline]
    fn read(inst: InstRef<'m>) -> Self {
        Self { inst, operand: Reader::new(inst, 0).id() }
    }
}

/// Any instruction that computes a value from two ids and nothing else, such as a sum, a shift or a comparison.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Binary<'m> {
    /// The instruction itself.
    pub inst: InstRef<'m>,
    /// Its first operand.
    pub left: Id,
    /// Its second operand.
    pub right: Id,
}

impl Binary<'_> {
    /// The position of [`left`](Self::left).
    pub const LEFT: usize = 0;
    /// The position of [`right`](Self::right).
    pub const RIGHT: usize = 1;
}

impl<'m> View<'m> for Binary<'m> {
    #[inline]
    fn describes(inst: InstRef<'m>) -> bool {
        computes_from_ids(inst.op(), 2)
    }

    #[inline]
    fn read(inst: InstRef<'m>) -> Self {
        let mut reader = Reader::new(inst, 0);
        Self { inst, left: reader.id(), right: reader.id() }
    }
}
