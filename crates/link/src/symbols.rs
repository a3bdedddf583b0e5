//! Matches imports with exports.

use indexmap::IndexMap;
use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::grammar::{Decoration, LinkageType};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{Id, InstRef, Section, Type, split_string};

use crate::declarations::Decorations;
use crate::numbers::Numbers;
use crate::{Error, Input, Options, describe};

/// The nearest exported name is looked for on behalf of this many missing ones.
const SUGGESTION_LIMIT: usize = 50;
/// It is not looked for if a name has more bytes than this, since comparing takes the product of two lengths.
const SUGGESTED_LENGTH_LIMIT: usize = 256;

/// A function or variable with linkage, as one input declares it.
#[derive(Clone, Copy)]
pub(crate) struct Symbol<'m> {
    pub(crate) name: &'m [u8],
    pub(crate) input: usize,
    pub(crate) def: InstRef<'m>,
    pub(crate) linkage: LinkageType,
}

impl Symbol<'_> {
    /// A function's whole signature, or a variable's pointer type.
    fn ty(self) -> Id {
        self.def.view::<view::Function>().map_or(self.def.ty(), |function| function.function_type)
    }
}

#[derive(Default)]
pub(crate) struct Symbols<'m> {
    /// Every symbol, by name, in the order of the inputs.
    pub(crate) by_name: IndexMap<&'m [u8], Vec<Symbol<'m>>, foldhash::fast::FixedState>,
    /// The declarations that another now stands for.
    pub(crate) replaced: Vec<Symbol<'m>>,
    /// The imports that nothing exports, and that are an error if the result needs them.
    missing: Vec<Symbol<'m>>,
}

struct Resolver<'r, 'm> {
    inputs: &'m [Input<'m>],
    /// Made for an input when one of its symbols is first compared.
    decorations: Vec<std::cell::OnceCell<Decorations<'m>>>,
    numbers: &'r mut Numbers,
    options: &'r Options,
    problems: Vec<Diagnostic>,
}

pub(crate) fn resolve<'m>(
    inputs: &'m [Input<'m>],
    numbers: &mut Numbers,
    options: &Options,
) -> Result<Symbols<'m>, Error> {
    let mut symbols = Symbols::default();
    for (index, input) in inputs.iter().enumerate() {
        let decorations = input.module.views::<AnyDecorate<'_>>(Section::Annotations);
        for found in decorations.filter(|found| found.decoration == Decoration::LinkageAttributes) {
            let (name, rest) = split_string(found.parameters);
            let def = input.module.def(found.target);
            let Some((def, &linkage)) = def.zip(rest.first()) else { continue };
            let same_name = symbols.by_name.entry(name).or_default();
            if same_name.last().is_none_or(|last| (last.input, last.def.id()) != (index, def.id())) {
                same_name.push(Symbol { name, input: index, def, linkage: LinkageType(linkage) });
            }
        }
    }
    let decorations = inputs.iter().map(|_| Default::default()).collect();
    let mut resolver = Resolver { inputs, decorations, numbers, options, problems: Vec::new() };
    for same_name in symbols.by_name.values() {
        resolver.resolve_name(same_name, &mut symbols.replaced, &mut symbols.missing);
    }
    if !options.only_needed {
        resolver.problems.extend(symbols.report_missing(inputs, |_| true));
    }
    Error::check(resolver.problems).map(|()| symbols)
}

impl<'m> Symbols<'m> {
    pub(crate) fn report_missing(
        &self,
        inputs: &[Input<'_>],
        is_needed: impl Fn(&Symbol<'m>) -> bool,
    ) -> Vec<Diagnostic> {
        let exported =
            self.by_name.iter().filter(|(_, all)| all.iter().any(|symbol| symbol.linkage != LinkageType::Import));
        let exported: Vec<_> = exported.map(|(name, _)| String::from_utf8_lossy(name)).collect();
        let report = |(count, symbol): (usize, &Symbol<'_>)| {
            let files =
                Vec::from_iter(self.by_name[symbol.name].iter().map(|importer| inputs[importer.input].name)).join(", ");
            let problem = Diagnostic::error(
                "link-missing",
                format!("no input exports `{}`, which is imported by {files}", symbol.name.escape_ascii()),
            );
            let name = String::from_utf8_lossy(symbol.name);
            let nearest = exported
                .iter()
                .filter(|_| count < SUGGESTION_LIMIT && name.len() <= SUGGESTED_LENGTH_LIMIT)
                .min_by_key(|other| strsim::levenshtein(other, &name));
            match nearest {
                Some(nearest) => {
                    problem.with_help(format!("the nearest exported name is `{}`", nearest.escape_debug()))
                }
                None => problem,
            }
        };
        self.missing.iter().filter(|symbol| is_needed(symbol)).enumerate().map(report).collect()
    }
}

impl<'m> Resolver<'_, 'm> {
    fn resolve_name(&mut self, all: &[Symbol<'m>], replaced: &mut Vec<Symbol<'m>>, missing: &mut Vec<Symbol<'m>>) {
        let is_import = |symbol: &&Symbol<'_>| symbol.linkage == LinkageType::Import;
        let definitions: Vec<&Symbol<'m>> = all.iter().filter(|symbol| !is_import(symbol)).collect();
        let export = definitions.iter().find(|symbol| symbol.linkage == LinkageType::Export);
        let chosen = export.or(definitions.first()).map_or(all[0], |&&symbol| symbol);
        // The pipeline, and not another module, provides a built-in.
        let is_built_in = || self.decorations(chosen).any(|found| found.decoration == Decoration::BuiltIn);
        if definitions.is_empty() && !self.options.allow_partial_linkage && !is_built_in() {
            missing.push(chosen);
        }
        // A weak definition gives way to any other (SPV_AMD_weak_linkage), and one that may be repeated to any but an export.
        let is_rival = |other: &Symbol<'_>| match other.linkage {
            LinkageType::LinkOnceODR => chosen.linkage == LinkageType::Export,
            linkage => linkage == LinkageType::Export,
        };
        // Two exports of one name matter only if something has to choose between them.
        let must_choose = |symbol: &Symbol<'_>| matches!(symbol.linkage, LinkageType::Import | LinkageType::WeakAMD);
        let is_wanted = self.options.create_library || all.iter().any(must_choose);
        for other in all.iter().filter(|other| (other.input, other.def.id()) != (chosen.input, chosen.def.id())) {
            let problem = match is_rival(other) {
                true if self.options.function_variants => self.difference(*other, chosen),
                true => is_wanted.then(|| self.defined_twice(chosen, *other)),
                false => match self.difference(*other, chosen) {
                    // Imports that stay imports may disagree, as long as they stay apart.
                    Some(_) if definitions.is_empty() => None,
                    None => {
                        self.replace(*other, chosen);
                        replaced.push(*other);
                        None
                    }
                    difference => difference,
                },
            };
            self.problems.extend(problem);
        }
    }

    /// Makes `symbol` another name for `by`, and drops its parameters and body.
    fn replace(&mut self, symbol: Symbol<'m>, by: Symbol<'m>) {
        let body =
            symbol.def.function().into_iter().flat_map(|function| symbol.def.module().function_insts(function).skip(1));
        for id in body.filter_map(|inst| inst.id().present()) {
            self.numbers.drop(self.numbers.own(symbol.input, id));
        }
        self.numbers.merge(self.numbers.own(symbol.input, symbol.def.id()), self.numbers.own(by.input, by.def.id()));
    }

    fn defined_twice(&self, first: Symbol<'_>, second: Symbol<'_>) -> Diagnostic {
        let [one, other] =
            [first, second].map(|symbol| format!("{} ({})", self.inputs[symbol.input].name, symbol.linkage));
        Diagnostic::error(
            "link-duplicate",
            format!("`{}` is defined twice: in {one} and in {other}", first.name.escape_ascii()),
        )
    }

    /// The decorations of the input that a symbol is in.
    fn all_decorations(&self, symbol: Symbol<'m>) -> &Decorations<'m> {
        self.decorations[symbol.input].get_or_init(|| Decorations::new(symbol.def.module()))
    }

    /// The decorations that two declarations must share. The definition's parameter attributes are the ones that count.
    fn decorations(&self, symbol: Symbol<'m>) -> impl Iterator<Item = AnyDecorate<'m>> {
        let all = self.all_decorations(symbol).of(symbol.def.id());
        all.iter()
            .copied()
            .filter(|found| !matches!(found.decoration, Decoration::LinkageAttributes | Decoration::FuncParamAttr))
    }

    fn difference(&self, first: Symbol<'m>, second: Symbol<'m>) -> Option<Diagnostic> {
        let sides = [first, second];
        let is_same =
            |ids: [Id; 2]| self.numbers.shared(first.input, ids[0]) == self.numbers.shared(second.input, ids[1]);
        let types = sides.map(Symbol::ty);
        let can_cast = differs_in_pointees(sides, types, is_same);
        let content = |found: AnyDecorate<'m>| (found.decoration, found.parameters);
        let (what, [one, other]) = if first.def.op() != second.def.op() {
            ("is", sides.map(|symbol| format!("an {}", symbol.def.op())))
        } else if !(is_same(types) || can_cast && self.options.allow_pointer_mismatch) {
            let defs = first.def.module().def(types[0]).zip(second.def.module().def(types[1]))?;
            let decorations = sides.map(|symbol| self.all_decorations(symbol));
            ("has the type", describe::type_difference(defs.into(), decorations, is_same))
        } else if !self.decorations(first).map(content).eq(self.decorations(second).map(content)) {
            ("has", sides.map(|symbol| describe::decoration_list(self.decorations(symbol))))
        } else {
            return None;
        };
        let [here, there] = sides.map(|symbol| self.inputs[symbol.input].name);
        let problem = Diagnostic::error(
            "link-mismatch",
            format!("`{}` {what} {one} in {here}, but {other} in {there}", first.name.escape_ascii()),
        );
        Some(if can_cast && !is_same(types) {
            problem.with_help("`--allow-pointer-mismatch` casts the arguments")
        } else {
            problem
        })
    }
}

/// Whether two function types are the same but for what their pointer parameters point to.
fn differs_in_pointees(sides: [Symbol<'_>; 2], types: [Id; 2], is_same: impl Fn([Id; 2]) -> bool) -> bool {
    let modules = sides.map(|symbol| symbol.def.module());
    let (Type::Function { result, parameters }, Type::Function { result: other_result, parameters: others }) =
        (modules[0].ty(types[0]), modules[1].ty(types[1]))
    else {
        return false;
    };
    let can_cast = |(&one, &other)| {
        is_same([one, other])
            || modules[0].storage_class(one).is_some_and(|class| modules[1].storage_class(other) == Some(class))
    };
    is_same([result, other_result]) && parameters.len() == others.len() && parameters.iter().zip(others).all(can_cast)
}
