//! The types that the common instructions need, so that the builder catches a slip at once.
//!
//! Nothing that is valid is refused. Rarer instructions and rules are left to the validator.

use spirv_kit_grammar::Op;

use crate::{Id, InstRef, Module, Type, view};

type Verdict = Result<(), String>;

/// What the components of a scalar or vector are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bool,
    Int,
    Float,
}

impl Kind {
    fn description(self) -> &'static str {
        match self {
            Self::Bool => "a Boolean type",
            Self::Int => "an integer type",
            Self::Float => "a float type",
        }
    }
}

/// For an operation on each component: the kind of its operands, and the kind of its result.
fn componentwise_kinds(op: Op) -> Option<(Kind, Kind)> {
    let is_among = |first: Op, last: Op| (first.0..=last.0).contains(&op.0);
    Some(match op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FConvert => {
            (Kind::Float, Kind::Float)
        }
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
            (Kind::Int, Kind::Int)
        }
        Op::UConvert | Op::SConvert => (Kind::Int, Kind::Int),
        Op::ConvertFToU | Op::ConvertFToS => (Kind::Float, Kind::Int),
        Op::ConvertUToF | Op::ConvertSToF => (Kind::Int, Kind::Float),
        Op::IsNan | Op::IsInf => (Kind::Float, Kind::Bool),
        _ if is_among(Op::ShiftRightLogical, Op::Not) => (Kind::Int, Kind::Int),
        _ if is_among(Op::LogicalEqual, Op::LogicalNot) => (Kind::Bool, Kind::Bool),
        _ if is_among(Op::IEqual, Op::SLessThanEqual) => (Kind::Int, Kind::Bool),
        _ if is_among(Op::FOrdEqual, Op::FUnordGreaterThanEqual) => (Kind::Float, Kind::Bool),
        _ => return None,
    })
}

/// Checks what can be checked of a branch or a phi before all its operands are defined.
pub(super) fn check_defined_operands(inst: InstRef<'_>) -> Verdict {
    let types = Types(inst.module());
    let is_defined = |id| inst.module().def(id).is_some();
    if let Some(view::BranchConditional { condition, .. }) = inst.view()
        && is_defined(condition)
    {
        return types.expect_condition(condition);
    }
    let edges = inst.view::<view::Phi>().map_or(&[][..], |phi| phi.edges);
    let mut values = edges.iter().map(|&[value, _]| value).filter(|&value| is_defined(value));
    values.try_for_each(|value| types.expect_value(value, inst.ty()))
}

/// Checks an instruction whose operands are all defined.
pub(super) fn check(inst: InstRef<'_>) -> Verdict {
    let types = Types(inst.module());
    if inst.ty() != Id::NONE {
        types.expect_type(inst.ty())?;
    }
    if let Some((operands, result)) = componentwise_kinds(inst.op()) {
        return types.componentwise(inst, operands, result);
    }
    match inst.op() {
        Op::TypeVector
        | Op::TypeRuntimeArray
        | Op::TypeStruct
        | Op::TypePointer
        | Op::TypeFunction
        | Op::TypeImage
        | Op::TypeSampledImage => inst.referenced_ids().try_for_each(|part| types.expect_type(part)),
        Op::EntryPoint => {
            let function = inst.fields::<view::EntryPoint>().entry_point;
            if types.0.op_of(function) == Op::Function { Ok(()) } else { Err(format!("{function} is not a function")) }
        }
        Op::CompositeConstruct => types.construct(inst, inst.fields::<view::CompositeConstruct>().constituents),
        Op::TypeMatrix => {
            let column = inst.fields::<view::TypeMatrix>().column_type;
            let is_vector = matches!(types.0.ty(column), Type::Vector { .. }) && types.has_kind(column, Kind::Float);
            if is_vector {
                Ok(())
            } else {
                Err(format!("a column has to be a vector of floats, not {}", types.show(column)))
            }
        }
        Op::TypeArray => types.expect_type(inst.fields::<view::TypeArray>().element_type),
        Op::MemberName => {
            let view::MemberName { ty, member, .. } = inst.fields();
            types.expect_member(ty, member)
        }
        Op::MemberDecorate => {
            let view::MemberDecorate { structure_type, member, .. } = inst.fields();
            types.expect_member(structure_type, member)
        }
        Op::ConstantComposite => types.constituents(inst.ty(), inst.fields::<view::ConstantComposite>().constituents),
        Op::Variable => match (inst.fields::<view::Variable>().initializer, types.0.pointee(inst.ty())) {
            (Some(initializer), Some(pointee)) => types.expect_value(initializer, pointee),
            _ => Ok(()),
        },
        Op::Load => match types.pointee_of(inst.fields::<view::Load>().pointer)? {
            Some(pointee) => types.expect_result(inst, pointee),
            None => Ok(()),
        },
        Op::Store => {
            let view::Store { pointer, object, .. } = inst.fields();
            types.pointee_of(pointer)?.map_or(Ok(()), |pointee| types.expect_value(object, pointee))
        }
        Op::AccessChain | Op::InBoundsAccessChain => types.access_chain(inst.fields()),
        Op::CompositeExtract => {
            let view::CompositeExtract { composite, indexes, .. } = inst.fields();
            let part = indexes.iter().try_fold(types.of_value(composite)?, |ty, &index| types.part(ty, index))?;
            types.expect_result(inst, part)
        }
        Op::Select => {
            let view::Select { condition, object_1, object_2, .. } = inst.fields();
            types.expect_kind(condition, Kind::Bool)?;
            types.expect_value(object_1, inst.ty())?;
            types.expect_value(object_2, inst.ty())
        }
        Op::Phi => inst.phi_edges().try_for_each(|(value, predecessor)| {
            types.expect_label(predecessor)?;
            types.expect_value(value, inst.ty())
        }),
        Op::Branch | Op::BranchConditional | Op::Switch => {
            if let Some(branch) = inst.view::<view::BranchConditional>() {
                types.expect_condition(branch.condition)?;
            }
            inst.targets().try_for_each(|target| types.expect_label(target))
        }
        Op::SelectionMerge | Op::LoopMerge => types.expect_label(inst.fields::<view::AnyMerge>().merge_block),
        Op::Return | Op::ReturnValue => types.returned(inst),
        Op::FunctionCall => types.call(inst.fields()),
        Op::ExtInst if inst.glsl_op().is_some() => {
            inst.fields::<view::ExtInst>().arguments.iter().try_for_each(|&argument| types.of_value(argument).map(drop))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy)]
struct Types<'m>(&'m Module);

impl Types<'_> {
    /// A short name for a type, such as `f32` or `vec3<u32>`.
    fn show(self, ty: Id) -> String {
        let scalar = |ty| match self.0.ty(ty) {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int { width, signed } => format!("{}{width}", if signed { 'i' } else { 'u' }),
            Type::Float { width, .. } => format!("f{width}"),
            _ => format!("{ty} ({})", self.0.op_of(ty)),
        };
        match self.0.ty(ty) {
            Type::Vector { element, count } => format!("vec{count}<{}>", scalar(element)),
            _ => scalar(ty),
        }
    }

    fn expect_type(self, id: Id) -> Verdict {
        if self.0.ty(id) == Type::None { Err(format!("{id} is not a type")) } else { Ok(()) }
    }

    fn expect_label(self, id: Id) -> Verdict {
        if self.0.op_of(id) == Op::Label { Ok(()) } else { Err(format!("{id} is not the label of a block")) }
    }

    fn expect_member(self, ty: Id, member: u32) -> Verdict {
        match self.0.ty(ty) {
            Type::Struct { members } if (member as usize) < members.len() => Ok(()),
            _ => Err(format!("{} has no member {member}", self.show(ty))),
        }
    }

    fn of_value(self, id: Id) -> Result<Id, String> {
        let ty = self.0.type_of(id).present().filter(|_| self.0.op_of(id) != Op::Function);
        ty.ok_or_else(|| format!("{id} is an {}, where a value is needed", self.0.op_of(id)))
    }

    fn expect_value(self, value: Id, needed: Id) -> Verdict {
        let ty = self.of_value(value)?;
        if ty == needed { Ok(()) } else { Err(self.wrong_type(value, &self.show(needed))) }
    }

    fn wrong_type(self, value: Id, needed: &str) -> String {
        format!("{value} has the type {}, where {needed} is needed", self.show(self.0.type_of(value)))
    }

    fn expect_result(self, inst: InstRef<'_>, needed: Id) -> Verdict {
        if inst.ty() == needed { Ok(()) } else { Err(self.wrong_result(inst, &self.show(needed))) }
    }

    fn wrong_result(self, inst: InstRef<'_>, needed: &str) -> String {
        format!("its result type is {}, where {needed} is needed", self.show(inst.ty()))
    }

    /// Whether the components of a type are of this kind. Cooperative matrices and long vectors have components too.
    fn has_kind(self, ty: Id, kind: Kind) -> bool {
        let component = match self.0.ty(ty) {
            Type::Vector { element, .. } | Type::VectorId { element, .. } | Type::CooperativeMatrix { element, .. } => {
                self.0.ty(element)
            }
            scalar => scalar,
        };
        match component {
            Type::Bool => kind == Kind::Bool,
            Type::Int { .. } => kind == Kind::Int,
            Type::Float { .. } => kind == Kind::Float,
            // An extension may give its own types to any instruction.
            Type::Other(_) => true,
            _ => false,
        }
    }

    fn expect_kind(self, value: Id, kind: Kind) -> Verdict {
        let ty = self.of_value(value)?;
        if self.has_kind(ty, kind) { Ok(()) } else { Err(self.wrong_type(value, kind.description())) }
    }

    fn expect_condition(self, value: Id) -> Verdict {
        self.expect_kind(value, Kind::Bool)?;
        if self.0.value_type(value) == Type::Bool { Ok(()) } else { Err(self.wrong_type(value, "one Boolean")) }
    }

    /// A vector may be made of shorter vectors, and any other composite has one constituent for each part.
    fn construct(self, inst: InstRef<'_>, constituents: &[Id]) -> Verdict {
        let Type::Vector { element, count } = self.0.ty(inst.ty()) else {
            return self.constituents(inst.ty(), constituents);
        };
        let mut given = 0;
        for &constituent in constituents {
            let ty = self.of_value(constituent)?;
            if self.0.component_type(ty) != element {
                return Err(self.wrong_type(constituent, &self.show(element)));
            }
            given += u64::from(self.0.component_count(ty));
        }
        if given == u64::from(count) {
            Ok(())
        } else {
            Err(format!("{} is given {given} components", self.show(inst.ty())))
        }
    }

    fn componentwise(self, inst: InstRef<'_>, operands: Kind, result: Kind) -> Verdict {
        if !self.has_kind(inst.ty(), result) {
            return Err(self.wrong_result(inst, result.description()));
        }
        // Integer operands may differ from the result in signedness, but float arithmetic has one type throughout.
        let has_one_type = operands == result && result != Kind::Int && inst.op() != Op::FConvert;
        let is_plain = |ty| !matches!(self.0.ty(ty), Type::VectorId { .. } | Type::Other(_));
        let count = self.0.component_count(inst.ty());
        for (_, operand) in inst.id_operands() {
            if has_one_type {
                self.expect_value(operand, inst.ty())?;
            }
            self.expect_kind(operand, operands)?;
            let ty = self.0.type_of(operand);
            if is_plain(ty) && is_plain(inst.ty()) && self.0.component_count(ty) != count {
                return Err(
                    self.wrong_type(operand, &format!("a type with as many components as the result ({count})"))
                );
            }
        }
        Ok(())
    }

    /// What a pointer points to; `None` if it is untyped.
    fn pointee_of(self, pointer: Id) -> Result<Option<Id>, String> {
        match self.0.ty(self.of_value(pointer)?) {
            Type::Pointer { pointee, .. } => Ok(Some(pointee)),
            Type::UntypedPointer { .. } => Ok(None),
            _ => Err(self.wrong_type(pointer, "a pointer")),
        }
    }

    fn part(self, composite: Id, index: u32) -> Result<Id, String> {
        let is_in_range = self.0.element_count(composite).is_none_or(|count| index < count);
        let part = self.0.element_type(composite, index).filter(|_| is_in_range);
        part.ok_or_else(|| format!("{} has no part {index}", self.show(composite)))
    }

    fn constituents(self, composite: Id, constituents: &[Id]) -> Verdict {
        // The rest of a longer list comes in further instructions.
        let may_continue = self.0.features().has_capability(spirv_kit_grammar::Capability::LongCompositesINTEL);
        if let Some(count) = self.0.element_count(composite)
            && count as usize != constituents.len()
            && !may_continue
        {
            return Err(format!("{} needs {count} constituents, not {}", self.show(composite), constituents.len()));
        }
        (0..).zip(constituents).try_for_each(|(index, &value)| self.expect_value(value, self.part(composite, index)?))
    }

    fn access_chain(self, chain: view::AnyAccessChain<'_>) -> Verdict {
        let Some(mut part) = self.pointee_of(chain.base)? else { return Ok(()) };
        for &index in chain.indexes {
            self.expect_kind(index, Kind::Int)?;
            let member = match self.0.ty(part) {
                Type::Struct { .. } => self.0.u32_value(index).ok_or("the index into a struct has to be a constant")?,
                // An index outside any other composite is undefined behaviour only if the access is executed.
                _ => 0,
            };
            part = self.part(part, member)?;
        }
        let class = self.0.storage_class(self.0.type_of(chain.base));
        match (self.0.ty(chain.inst.ty()), class) {
            (Type::Pointer { class: found, pointee }, Some(class)) if found == class && pointee == part => Ok(()),
            (_, Some(class)) => {
                Err(self.wrong_result(chain.inst, &format!("a {class} pointer to {}", self.show(part))))
            }
            (_, None) => Ok(()),
        }
    }

    fn returned(self, inst: InstRef<'_>) -> Verdict {
        let Some(function) = inst.function() else { return Ok(()) };
        let result = self.0.function_def(function).ty();
        match inst.view::<view::ReturnValue>() {
            Some(returned) => self.expect_value(returned.value, result),
            None if self.0.ty(result) == Type::Void => Ok(()),
            None => Err(format!("the function has to return a value of the type {}", self.show(result))),
        }
    }

    fn call(self, call: view::FunctionCall<'_>) -> Verdict {
        let callee = self.0.def_as::<view::Function>(call.function);
        let Some(Type::Function { result, parameters }) = callee.map(|callee| self.0.ty(callee.function_type)) else {
            return Err(format!("{} is not a function", call.function));
        };
        if call.arguments.len() != parameters.len() {
            return Err(format!(
                "{} takes {} arguments, not {}",
                call.function,
                parameters.len(),
                call.arguments.len()
            ));
        }
        self.expect_result(call.inst, result)?;
        call.arguments.iter().zip(parameters).try_for_each(|(&argument, &ty)| self.expect_value(argument, ty))
    }
}
