//! The module's storage, and look-up by handle and by id.
//!
//! Invariant: `words` holds each instruction whole, as in a binary, and `kinds` has an entry for each word. Outside
//! an [`Editor`] the module is *packed*: `words` is exactly the binary's body and `insts` is in module order.

use std::borrow::Cow;

use spirv_kit_grammar::{Op, OperandKind, Version};

use crate::inst_data::InstData;
use crate::layout::Layout;
use crate::unknown::Unknown;
use crate::{Entity, Features, Header, Id, IdMap, Inst, InstRef, UnknownInsts};

/// A SPIR-V module, valid or not, word for word.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) header: Header,
    pub(crate) words: Vec<u32>,
    pub(crate) kinds: Vec<OperandKind>,
    pub(crate) insts: Vec<InstData>,
    pub(crate) layout: Layout,
    pub(crate) defs: IdMap<Option<Inst>>,
    pub(crate) features: Features,
    /// In the order of their handles.
    pub(crate) unknown: Vec<Unknown>,
}

impl Module {
    /// A module without instructions.
    pub fn new(version: Version) -> Self {
        Self {
            header: Header::new(version),
            words: Vec::new(),
            kinds: Vec::new(),
            insts: Vec::new(),
            layout: Layout::default(),
            defs: IdMap::default(),
            features: Features::default(),
            unknown: Vec::new(),
        }
    }

    /// The header.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The header, to change. Nothing else in the module follows from it.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// The SPIR-V version that the header states.
    #[inline]
    pub fn version(&self) -> Version {
        Version::from_word(self.header.version)
    }

    /// The declared capabilities, extensions and instruction sets.
    #[inline]
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The number of instructions. During an edit: a bound on [`Inst`] indices.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The instruction behind a handle.
    ///
    /// # Panics
    /// If the handle comes from a module with more instructions.
    #[inline]
    pub fn inst(&self, inst: Inst) -> InstRef<'_> {
        InstRef { module: self, data: &self.insts[inst.index()], inst }
    }

    /// Every instruction in the order of its handle, which in a [packed](Self::is_packed) module is its place. This is
    /// quicker than [`insts`](Self::insts). During an edit it gives the removed ones too.
    #[inline]
    pub fn insts_by_handle(&self) -> impl DoubleEndedIterator<Item = InstRef<'_>> + Clone {
        self.insts.iter().enumerate().map(|(index, data)| InstRef { module: self, data, inst: Inst::new(index) })
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn def(&self, id: Id) -> Option<InstRef<'_>> {
        self.defs[id].map(|inst| self.inst(inst))
    }

    /// The opcode that defines `id`, or `OpNop` if none does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.def(id).map_or(Op::Nop, InstRef::op)
    }

    /// The type of the value `id`, or [`Id::NONE`] if it has none.
    #[inline]
    pub fn type_of(&self, id: Id) -> Id {
        self.def(id).map_or(Id::NONE, InstRef::ty)
    }

    /// An empty table that is an array for this module's ids, unless they are spread far wider than its size.
    pub fn id_map<V: Clone + Default>(&self) -> IdMap<V> {
        IdMap::with_len(self.defs.dense_len())
    }

    /// The binary's words after the header.
    pub fn body(&self) -> Cow<'_, [u32]> {
        if self.layout.is_packed() {
            Cow::Borrowed(&self.words)
        } else {
            self.insts().flat_map(|inst| inst.words().iter().copied()).collect()
        }
    }

    /// Whether each [`Inst`]'s index is its position, as it is everywhere but inside an [`Editor`](crate::Editor).
    #[inline]
    pub fn is_packed(&self) -> bool {
        self.layout.is_packed()
    }

    /// This module with every id, defined or used, replaced. The bound becomes the least that fits.
    ///
    /// # Errors
    /// If `new_id` gives zero, or the same id for two definitions, or if an unknown instruction may refer to an id.
    pub fn map_ids(&self, mut new_id: impl FnMut(Id) -> Id) -> Result<Module, crate::DecodeError> {
        self.check_renumbering()?;
        let mut body = Vec::with_capacity(self.words.len());
        let mut greatest = 0;
        for inst in self.insts() {
            body.extend(inst.words().iter().zip(inst.word_kinds()).map(|(&word, kind)| {
                if !kind.is_id() {
                    return word;
                }
                let mapped = new_id(Id(word)).0;
                greatest = greatest.max(mapped);
                mapped
            }));
        }
        Module::from_body(Header { bound: greatest.saturating_add(1), ..self.header }, body, UnknownInsts::Keep)
    }

    /// This module with ids numbered from 1 in the order in which they first appear.
    ///
    /// # Errors
    /// If the module is being edited and holds a malformed instruction, or if an unknown one may refer to an id.
    pub fn compact_ids(&self) -> Result<Module, crate::DecodeError> {
        let mut compact = self.id_map::<Id>();
        let mut count = 0;
        self.map_ids(|id| {
            if compact[id] == Id::NONE {
                count += 1;
                compact[id] = Id(count);
            }
            compact[id]
        })
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.body() == other.body()
    }
}

impl Eq for Module {}
