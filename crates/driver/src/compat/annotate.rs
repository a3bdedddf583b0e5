//! Reading and changing names and decorations.

use std::ffi::CStr;

use spirv_kit_grammar::{Decoration, OperandKind};
use spirv_kit_ir::{Editor, Id, InstRef, Module, Operands, Type, view};

use super::index::{Index, Value};
use super::{Compiler, Subject, bad_argument};
use crate::edit::LONGEST_NAME;
use crate::{Error, Result};

/// `OpMemberDecorateString` has two more words before its string than `OpName`.
const LONGEST_STRING: usize = LONGEST_NAME - 8;

impl Compiler {
    /// A name, or the empty string. After [compiling](Self::compile), a global has the one that the text gives it.
    /// It stays where it is for as long as the compiler lives.
    pub fn name(&self, subject: Subject) -> &CStr {
        let in_text = self.final_names().filter(|_| subject.member.is_none()).and_then(|names| names.own(subject.id));
        in_text.unwrap_or_else(|| self.index().name(subject))
    }

    /// Whether a decoration is there.
    #[inline]
    pub fn has_decoration(&self, subject: Subject, decoration: Decoration) -> bool {
        self.index().decoration(subject, decoration).is_some()
    }

    /// The number in a decoration that is there, or 1 if it has none.
    #[inline]
    pub fn decoration(&self, subject: Subject, decoration: Decoration) -> Option<u32> {
        let value = self.index().decoration(subject, decoration)?;
        Some(value.number().unwrap_or(1))
    }

    /// The string in a decoration, or the empty one.
    pub fn decoration_string(&self, subject: Subject, decoration: Decoration) -> &CStr {
        let value = self.index().decoration(subject, decoration);
        self.index().string(value.unwrap_or_default())
    }

    /// The decorations that are there, each once.
    pub fn decorations(&self, subject: Subject) -> impl Iterator<Item = Decoration> {
        self.index().decorations(subject).map(|(decoration, _)| decoration)
    }

    /// The position of a decoration's number in the binary that was parsed, in words. Edits do not change it.
    pub fn decoration_offset(&self, id: Id, decoration: Decoration) -> Option<u32> {
        match self.parsed.index().decoration(id.into(), decoration)? {
            Value::ParsedNumber { offset, .. } => Some(offset),
            _ => None,
        }
    }

    /// Renames something. The empty string takes its name away.
    ///
    /// # Errors
    /// If the module has no such id or member, or no instruction can hold the name.
    pub fn set_name(&mut self, subject: Subject, name: &[u8]) -> Result<()> {
        self.check_subject(subject)?;
        check_string(subject, name)?;
        match subject.member {
            None => self.driver.set_name(subject.id, name)?,
            Some(member) => self.driver.edit(|editor| editor.set_member_name(subject.id, member, name)),
        }
        if subject.member.is_none() {
            self.forget_final_name(subject.id);
        }
        self.edit_index(|index, module| index.rename(module, subject, name));
        Ok(())
    }

    /// Decorates something, in place of any such decoration that it has. One without a parameter ignores `value`.
    ///
    /// # Errors
    /// If the module has no such id or member, or the decoration's parameters are not one word that can be `value`.
    pub fn set_decoration(&mut self, subject: Subject, decoration: Decoration, value: u32) -> Result<()> {
        self.check_subject(subject)?;
        let parameter = self.driver.parameter_of(decoration, value)?;
        self.driver.edit(|editor| redecorate(editor, subject, decoration, parameter));
        let value = parameter.map_or(Value::Nothing, Value::Number);
        self.edit_index(|index, module| index.decorate(module, subject, decoration, value));
        Ok(())
    }

    /// The same for a decoration that takes a string, such as `UserSemantic`.
    ///
    /// # Errors
    /// If the module has no such id or member, the decoration takes something else, or no instruction can hold `text`.
    pub fn set_decoration_string(&mut self, subject: Subject, decoration: Decoration, text: &[u8]) -> Result<()> {
        self.check_subject(subject)?;
        check_string(subject, text)?;
        let parameters = OperandKind::Decoration.enumerant(decoration.0).map(|known| known.parameters());
        if !matches!(parameters, Some([only]) if only.kind == OperandKind::LiteralString) {
            return Err(bad_argument(format_args!("the decoration {decoration} does not take one string")));
        }
        self.driver.edit(|editor| redecorate(editor, subject, decoration, text));
        self.edit_index(|index, module| {
            let value = index.add_string(text);
            index.decorate(module, subject, decoration, value);
        });
        Ok(())
    }

    /// Removes a decoration, if it is there.
    pub fn unset_decoration(&mut self, subject: Subject, decoration: Decoration) {
        if self.has_decoration(subject, decoration) {
            self.driver.edit(|editor| undecorate(editor, subject, decoration));
            self.edit_index(|index, module| index.undecorate(module, subject, decoration));
        }
    }

    /// Runs an edit of the driver's that adds ids, and indexes their names and decorations.
    pub(super) fn adding_ids<T>(&mut self, edit: impl FnOnce(&mut crate::Compiler) -> Result<T>) -> Result<T> {
        let first = Id(self.module().header().bound);
        let result = edit(&mut self.driver)?;
        if self.module().header().bound != first.0 {
            self.edit_index(|index, module| index.add_new_ids(module, first));
        }
        Ok(result)
    }

    #[inline]
    fn index(&self) -> &Index {
        self.edited_index.as_ref().unwrap_or_else(|| self.parsed.index())
    }

    pub(super) fn edit_index(&mut self, change: impl FnOnce(&mut Index, &Module)) {
        change(self.edited_index.get_or_insert_with(|| self.parsed.index().clone()), self.driver.module());
    }

    fn check_subject(&self, Subject { id, member }: Subject) -> Result<()> {
        self.driver.check_defined(id)?;
        match (member, self.module().ty(id)) {
            (None, _) => Ok(()),
            (Some(member), Type::Struct { members }) if (member as usize) < members.len() => Ok(()),
            (Some(member), _) => Err(bad_argument(format_args!("{id} is not a struct type with a member {member}"))),
        }
    }
}

fn check_string(subject: Subject, text: &[u8]) -> Result<()> {
    let fits = text.len() <= LONGEST_STRING && !text.contains(&0);
    if fits { Ok(()) } else { Err(Error::BadName { id: subject.id, longest: LONGEST_STRING }) }
}

fn undecorate(editor: &mut Editor, subject: Subject, decoration: Decoration) {
    let is_it = |found: view::AnyDecorate<'_>| found.decoration == decoration && found.member == subject.member;
    editor.remove_annotations_if(subject.id, |inst: InstRef<'_>| inst.view().is_some_and(is_it));
}

fn redecorate<M>(editor: &mut Editor, subject: Subject, decoration: Decoration, parameters: impl Operands<M>) {
    undecorate(editor, subject, decoration);
    match subject.member {
        None => editor.decorate(subject.id, decoration, parameters),
        Some(member) => editor.decorate_member(subject.id, member, decoration, parameters),
    }
}
