//! Descriptor heaps. Each type of descriptor that is taken from a heap becomes an array without a length, of that type.

use spirv_kit_grammar::{BuiltIn, Decoration, Op, StorageClass};
use spirv_kit_ir::{self as ir, Id, view};

use super::Lifter;
use super::untyped::UntypedChain;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Decorations, Expr, Flags, HeapArray, Length, Storage, Ty, Type, Var};

/// What a pointer to a buffer may promise or ask for.
const QUALIFIERS: [Decoration; 5] = [
    Decoration::NonWritable,
    Decoration::NonReadable,
    Decoration::Coherent,
    Decoration::Volatile,
    Decoration::Restrict,
];

/// What tells the arrays over the heaps apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shape {
    class: StorageClass,
    stride: Option<u32>,
    /// Which of [`QUALIFIERS`] it has.
    qualifiers: [bool; 5],
}

/// A descriptor of a buffer whose contents have no type yet.
#[derive(Clone, Copy)]
struct Buffer {
    shape: Shape,
    index: Expr,
}

#[derive(Default)]
pub(super) struct Heaps {
    arrays: HashMap<(Shape, Ty), Var>,
    /// For the pointers to such descriptors, and to their buffers.
    buffers: HashMap<Id, Buffer>,
}

impl<'m> Lifter<'m> {
    pub(super) fn is_heap(&self, pointer: Id) -> bool {
        matches!(self.annotations.of(pointer).built_in(), Some(BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT))
    }

    fn heaps(&mut self) -> Result<&mut Heaps> {
        let heaps = self.untyped.as_mut().and_then(|views| views.heaps.as_mut());
        heaps.ok_or_else(|| self.program.unsupported("only GLSL with Vulkan semantics has descriptor heaps"))
    }

    /// The place of an image, a sampler or an acceleration structure. The descriptor of a buffer is only noted.
    pub(super) fn heap_element(&mut self, chain: &UntypedChain<'m>) -> Result<Option<Expr>> {
        self.heaps()?;
        let (ir::Type::RuntimeArray { element } | ir::Type::Array { element, .. }) = self.module.ty(chain.base_type)
        else {
            return Err(self.program.unsupported("a descriptor heap can be seen only as an array of descriptors"));
        };
        let &[index] = chain.indexes else {
            return Err(self.program.unsupported("a descriptor heap can be seen only as an array of descriptors"));
        };
        let index = self.value(index)?;
        let stride = self.heap_stride(chain.base_type, element)?;
        let shape =
            Shape { class: StorageClass::UniformConstant, stride, qualifiers: self.qualifiers(chain.inst.id()) };
        if let Some(view::TypeBufferEXT { storage_class: class, .. }) = self.module.def_as(element) {
            self.heaps()?.buffers.insert(chain.inst.id(), Buffer { shape: Shape { class, ..shape }, index });
            return Ok(None);
        }
        let ty = self.ty(element);
        if !self.program.is_opaque(ty) || self.program.is_aggregate(ty) {
            return Err(self.program.unsupported("only descriptors can be taken from a descriptor heap"));
        }
        let array = self.heap_array(shape, ty, |_| ty)?;
        Ok(Some(self.descriptor(array, index)))
    }

    /// `None` if descriptors follow each other without a gap.
    fn heap_stride(&self, array: Id, element: Id) -> Result<Option<u32>> {
        let decorations = self.annotations.of(array);
        let stride_id = decorations.get(Decoration::ArrayStrideIdEXT).map(Id);
        let measured = stride_id.and_then(|id| self.module.def_as::<view::ConstantSizeOfEXT>(id)).map(|size| size.ty);
        // All descriptors of one kind have one size.
        if measured.is_some_and(|measured| self.module.op_of(measured) == self.module.op_of(element)) {
            return Ok(None);
        }
        let is_fixed = |id: &Id| self.module.op_of(*id) == Op::Constant;
        let fixed = stride_id.filter(is_fixed).and_then(|id| self.module.u32_value(id));
        match fixed.or(decorations.get(Decoration::ArrayStride)) {
            Some(stride) if stride.is_power_of_two() => Ok(Some(stride)),
            _ => Err(self
                .program
                .unsupported("the stride of a heap must be its descriptors' size, or a fixed power of two")),
        }
    }

    fn qualifiers(&self, pointer: Id) -> [bool; 5] {
        let decorations = self.annotations.of(pointer);
        QUALIFIERS.map(|qualifier| decorations.has(qualifier))
    }

    /// A typed pointer has its place at once. An untyped one gets it from each use.
    pub(super) fn buffer_pointer(&mut self, pointer: view::BufferPointerEXT<'m>) -> Result<Option<Expr>> {
        let id = pointer.inst.id();
        let qualifiers = self.qualifiers(id);
        let buffers = &mut self.heaps()?.buffers;
        let Some(mut buffer) = buffers.get(&pointer.buffer).copied() else {
            return Err(self.program.unsupported("a buffer's descriptor must come straight from a heap"));
        };
        buffer.shape.qualifiers = qualifiers;
        buffers.insert(id, buffer);
        let Some(pointee) = self.module.pointee(pointer.inst.ty()) else { return Ok(None) };
        let ty = self.ty(pointee);
        self.heap_buffer(id, ty)
    }

    /// The buffer from a heap at which `pointer` points, as a place of type `ty`.
    pub(super) fn heap_buffer(&mut self, pointer: Id, ty: Ty) -> Result<Option<Expr>> {
        let heaps = self.untyped.as_ref().and_then(|views| views.heaps.as_ref());
        let Some(&Buffer { shape, index }) = heaps.and_then(|heaps| heaps.buffers.get(&pointer)) else {
            return Ok(None);
        };
        let array = self.heap_array(shape, ty, |lifter| lifter.as_block(ty))?;
        let block = self.descriptor(array, index);
        Ok(Some(self.within_block(block, ty)))
    }

    fn heap_array(&mut self, shape: Shape, ty: Ty, element: impl FnOnce(&mut Self) -> Ty) -> Result<Var> {
        if let Some(&var) = self.heaps()?.arrays.get(&(shape, ty)) {
            return Ok(var);
        }
        let element = element(self);
        let array = self.program.intern(Type::Array { element, length: Length::Runtime, stride: 0 });
        let name = if matches!(self.program[ty], Type::Sampler { .. }) { "spvSamplerHeap" } else { "spvResourceHeap" };
        let var = self.program.add_global(name, array, Storage::Global(shape.class));
        let qualifiers = QUALIFIERS.into_iter().zip(shape.qualifiers).filter(|&(_, is_set)| is_set);
        self.program[var].decorations = Decorations::from_iter(qualifiers.map(|(qualifier, _)| (qualifier, 0)));
        self.program.heap_arrays.push(HeapArray { var, stride: shape.stride });
        self.heaps()?.arrays.insert((shape, ty), var);
        Ok(var)
    }

    /// Unlike an index into an array of resources, one into a heap may differ between invocations without saying so.
    fn descriptor(&mut self, array: Var, index: Expr) -> Expr {
        let array = self.program.place(array);
        let descriptor = self.program.element(array, index);
        self.program[descriptor].flags.insert(Flags::NON_UNIFORM);
        descriptor
    }
}
