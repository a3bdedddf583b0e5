//! What the functions use, and so what has to be declared.

use smallvec::SmallVec;
use spirv_kit_grammar::Decoration;

use super::{Expr, Flags, Func, Kind, Length, Node, Program, Stmt, Storage, Struct, Ty, Type, Var};

pub(crate) struct Usage {
    /// The globals and constants to declare, in order.
    pub(crate) globals: Vec<Var>,
    /// Every type that is mentioned, each after those that it holds by value.
    pub(crate) types: Vec<Ty>,
    /// The locals and parameters, each with its function, in the order of `call_order`.
    pub(crate) locals: Vec<(Func, Var)>,
    used: Vec<bool>,
    mentions: Vec<Mention>,
    expr_seen: Vec<bool>,
    function: Func,
    /// Initializers and pointees, which can form chains of any length.
    pending_exprs: SmallVec<[Expr; 8]>,
    pending_types: Vec<Ty>,
}

#[derive(Clone, Copy, Default)]
struct Mention {
    is_listed: bool,
    is_value: bool,
}

impl Usage {
    /// With `keep_interface`, resources, inputs and outputs are declared even if nothing uses them.
    pub(crate) fn new(program: &Program<'_>, keep_interface: bool) -> Self {
        let mut usage = Self {
            globals: Vec::with_capacity(program.globals.len()),
            types: Vec::with_capacity(program.type_count()),
            locals: Vec::with_capacity(program.variables.len().saturating_sub(program.globals.len())),
            used: vec![false; program.variables.len()],
            mentions: vec![Mention::default(); program.type_count()],
            expr_seen: vec![false; program.expr_count()],
            function: Func::default(),
            pending_exprs: SmallVec::new(),
            pending_types: Vec::new(),
        };
        for &var in &program.globals {
            let variable = &program[var];
            let is_interface = variable.class().is_some_and(|class| {
                use spirv_kit_grammar::StorageClass as Class;
                !matches!(class, Class::Private | Class::Workgroup) && variable.decorations.built_in().is_none()
            });
            if keep_interface && is_interface && !variable.is_foreign || variable.decorations.has(Decoration::SpecId) {
                usage.variable(program, var);
            }
        }
        program.kept.iter().for_each(|&var| usage.variable(program, var));
        program.entry.workgroup_size.iter().for_each(|sizes| usage.pending_exprs.extend_from_slice(sizes));
        for &function in &program.call_order {
            usage.function = function;
            usage.value_type(program, program[function].result);
            program[function].parameters.iter().for_each(|&parameter| usage.variable(program, parameter));
            Stmt::walk(&program[function].body, &mut |stmt| match *stmt {
                Stmt::Value(expr) => usage.exprs(program, &[expr]),
                Stmt::Store { place, value } => usage.exprs(program, &[value, place]),
                Stmt::Declare { var, value } => {
                    usage.variable(program, var);
                    usage.exprs(program, &[value.unwrap_or_default()]);
                }
                _ => stmt.operand().into_iter().for_each(|&expr| usage.exprs(program, &[expr])),
            });
            usage.drain(program);
        }
        usage.globals.extend(program.globals.iter().filter(|var| usage.used[var.index()]));
        usage
    }

    pub(crate) fn uses(&self, var: Var) -> bool {
        self.used[var.index()]
    }

    pub(crate) fn computes(&self, expr: Expr) -> bool {
        self.expr_seen[expr.index()]
    }

    /// Whether a type is that of a value, local or member, and not only that of a global or of what a pointer points to.
    pub(crate) fn is_value_type(&self, ty: Ty) -> bool {
        self.mentions.get(ty.index()).is_some_and(|mention| mention.is_value)
    }

    /// Counts a type that is already mentioned as that of a value.
    pub(crate) fn add_value_type(&mut self, program: &Program<'_>, ty: Ty) {
        self.value_type(program, ty);
    }

    /// The structures that are mentioned, each after those that it holds.
    pub(crate) fn structs(&self, program: &Program<'_>) -> impl Iterator<Item = (Ty, Struct)> {
        self.types.iter().filter_map(|&ty| Some((ty, program.as_struct(ty)?)))
    }

    fn drain(&mut self, program: &Program<'_>) {
        loop {
            if let Some(expr) = self.pending_exprs.pop() {
                self.exprs(program, &[expr]);
            } else if let Some(ty) = self.pending_types.pop() {
                self.ty(program, ty);
            } else {
                return;
            }
        }
    }

    /// It takes a list so that a leaf costs no call, and goes on with the operands of the last one in a loop.
    fn exprs<'p>(&mut self, program: &'p Program<'_>, mut exprs: &'p [Expr]) {
        while let [expr, ref rest @ ..] = *exprs {
            exprs = rest;
            if std::mem::replace(&mut self.expr_seen[expr.index()], true) {
                continue;
            }
            let node = &program[expr];
            if let Kind::Var(var) = node.kind {
                self.variable(program, var);
                continue;
            }
            let mention = self.mentions[node.ty.index()];
            // A literal index is printed without a type.
            let is_value = !program.is_place(expr) && !matches!(node.kind, Kind::Literal(_));
            if is_value && !mention.is_value {
                self.value_type(program, node.ty);
            } else if !is_value && !mention.is_listed {
                self.ty(program, node.ty);
            }
            match program.args(expr) {
                [] => {}
                operands if rest.is_empty() => exprs = operands,
                operands => self.exprs(program, operands),
            }
        }
    }

    #[inline]
    fn variable(&mut self, program: &Program<'_>, var: Var) {
        if !std::mem::replace(&mut self.used[var.index()], true) {
            self.new_variable(program, var);
        }
    }

    #[inline(never)]
    fn new_variable(&mut self, program: &Program<'_>, var: Var) {
        let variable = &program[var];
        if let Some(initializer) = variable.initializer {
            self.pending_exprs.push(initializer);
        }
        match variable.storage {
            Storage::Global(_) => self.ty(program, variable.ty),
            Storage::Constant => self.value_type(program, variable.ty),
            _ => {
                self.value_type(program, variable.ty);
                self.locals.push((self.function, var));
            }
        }
    }

    #[inline(never)]
    fn value_type(&mut self, program: &Program<'_>, ty: Ty) {
        if !std::mem::replace(&mut self.mentions[ty.index()].is_value, true) {
            self.mentions[program.innermost(ty).index()].is_value = true;
            self.ty(program, ty);
        }
    }

    fn ty(&mut self, program: &Program<'_>, ty: Ty) {
        if std::mem::replace(&mut self.mentions[ty.index()].is_listed, true) {
            return;
        }
        match program[ty] {
            Type::Array { element, length, .. } => {
                self.ty(program, element);
                if let Length::Constant(var) = length {
                    self.variable(program, var);
                }
            }
            Type::Struct(handle) => {
                program[handle].members.iter().for_each(|member| self.value_type(program, member.ty))
            }
            Type::Pointer(pointee) => self.pending_types.push(pointee),
            Type::CooperativeMatrix { shape, .. } => self.pending_exprs.extend(shape),
            _ => {}
        }
        self.types.push(ty);
    }
}

impl Program<'_> {
    /// The variables of which a call or an instruction is given a place, and which it may therefore write.
    /// This counts the expressions that a transform has dropped too.
    pub(crate) fn lent_variables(&self) -> impl Iterator<Item = Var> {
        let may_write = |node: &Node| {
            node.arg_count > 0 && !node.flags.intersects(Flags::PLACE) && !matches!(node.kind, Kind::Load)
        };
        let operands = self.exprs_where(may_write).flat_map(|expr| self.args(expr));
        operands.filter(|&&operand| self.is_place(operand)).filter_map(|&place| self.root(place))
    }

    /// For each variable, whether an expression or a store names it. That takes far less time than a [`Usage`], but
    /// counts the expressions that a transform has dropped.
    pub(crate) fn named_variables(&self) -> Vec<bool> {
        let mut named = vec![false; self.variables.len()];
        let mut note = |expr: Expr| {
            if let Kind::Var(var) = self[expr].kind {
                named[var.index()] = true;
            }
        };
        self.args.iter().for_each(|&arg| note(arg));
        self.walk(|stmt| {
            if let Stmt::Store { place, .. } = *stmt {
                note(place);
            }
        });
        named
    }
}
