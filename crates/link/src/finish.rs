//! What only the whole module can show: interfaces, casts at calls, and limits.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{At, Editor, Id, InstBuilder, Module, Operands, Section, Type, view};

use crate::numbers::Ids;
use crate::symbols::Symbols;
use crate::{Error, Input, Options, Set, needed, unknown, variants};

/// The universal limits of SPIR-V.
const ID_BOUND_LIMIT: u32 = 0x3F_FFFF;
const GLOBAL_VARIABLE_LIMIT: usize = 0xFFFF;

pub(crate) fn finish(
    mut module: Module,
    inputs: &[Input<'_>],
    ids: &Ids,
    symbols: &Symbols<'_>,
    is_upgraded: bool,
    options: &Options,
) -> Result<Module, Error> {
    if is_upgraded || !symbols.replaced.is_empty() || options.only_needed || options.function_variants {
        let mut editor = Editor::new(module);
        let mut replacements =
            Vec::from_iter(symbols.replaced.iter().map(|symbol| ids.of(symbol.input, symbol.def.id())));
        replacements.dedup();
        for id in replacements {
            settle(&mut editor, id);
        }
        let variants =
            options.function_variants.then(|| variants::expand(&mut editor, inputs, ids, symbols)).transpose()?;
        complete_interfaces(&mut editor);
        // After the interfaces, which are completed only for a plain `OpEntryPoint`.
        if let Some(variants) = variants {
            variants.condition_entry_points(&mut editor);
        }
        if options.only_needed {
            let exports =
                symbols.by_name.values().flatten().filter(|symbol| symbol.input == 0 && options.create_library);
            needed::remove_unreached(&mut editor, exports.map(|symbol| ids.of(0, symbol.def.id())));
            Error::check(
                symbols.report_missing(inputs, |symbol| editor.def(ids.of(symbol.input, symbol.def.id())).is_some()),
            )?;
        }
        module = editor.finish()?;
        if options.only_needed && !unknown::has_pins(&module) {
            module = module.compact_ids()?;
        }
    }
    check_limits(&module)?;
    if options.verify_ids {
        verify_ids(&module)?;
    }
    Ok(module)
}

/// Fits a definition to the uses that it has taken over.
fn settle(editor: &mut Editor, id: Id) {
    let Some(def) = editor.def(id) else { return };
    if def.section() == Some(Section::Globals) {
        // Finishing puts a changed declaration before its first use, which may now be in an earlier input.
        return editor.move_to(def.handle(), At::Section(Section::Globals));
    }
    let Some(function) = def.view::<view::Function>() else { return };
    let Type::Function { parameters, .. } = editor.ty(function.function_type) else { return };
    let mut casts = Vec::new();
    for call in editor.users(id).filter_map(|user| user.view::<view::FunctionCall>()) {
        for (index, (&argument, &wanted)) in call.arguments.iter().zip(parameters).enumerate() {
            // Only `allow_pointer_mismatch` lets a call with other types come this far.
            if editor.type_of(argument) != wanted && editor.storage_class(wanted).is_some() {
                casts.push((call.inst.handle(), view::FunctionCall::ARGUMENTS + index, argument, wanted));
            }
        }
    }
    for (call, position, argument, wanted) in casts {
        let cast = editor.at(At::Before(call)).bitcast(wanted, argument);
        editor.set_operand(call, position, cast);
    }
}

/// Adds to each entry point the variables that it now reaches in other inputs, and lists none twice.
fn complete_interfaces(editor: &mut Editor) {
    for entry in editor.section(Section::EntryPoints).handles() {
        let Some(entry) = editor.inst(entry).view::<view::EntryPoint<'_>>() else { continue };
        let used = editor.required_interface(entry.entry_point);
        let mut listed = Set::default();
        let interface: Vec<Id> = entry.interface.iter().copied().chain(used).filter(|&id| listed.insert(id)).collect();
        if interface != entry.interface {
            let operands = (entry.execution_model, entry.entry_point, entry.name, interface).to_words();
            editor.rewrite(entry.inst.handle(), Op::EntryPoint, operands);
        }
    }
}

fn check_limits(module: &Module) -> Result<(), Error> {
    let variables = module.views::<view::AnyVariable>(Section::Globals).count();
    let sizes = [
        ("id bound", module.header().bound as usize, ID_BOUND_LIMIT as usize),
        ("number of global variables", variables, GLOBAL_VARIABLE_LIMIT),
    ];
    sizes.into_iter().find(|&(_, size, limit)| size > limit).map_or(Ok(()), |(what, size, limit)| {
        Err(Error::new("link-limit", format!("the linked module's {what} would be {size}, and SPIR-V allows {limit}")))
    })
}

/// Reading a module refuses an id with two definitions, so what is left to find is one with none.
fn verify_ids(module: &Module) -> Result<(), Error> {
    let undefined = module
        .insts()
        .flat_map(|inst| inst.referenced_ids())
        .find(|&id| module.def(id).is_none() || id.0 >= module.header().bound);
    undefined.map_or(Ok(()), |id| {
        Err(Error::new("link-undefined", format!("the linked module uses {id} and does not define it")))
    })
}
