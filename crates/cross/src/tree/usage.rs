//! What the functions use, and so what has to be declared.

use spirv_kit_grammar::Decoration;

use super::{Expr, Kind, Length, Program, Stmt, Storage, Struct, Ty, Type, Var};

pub(crate) struct Usage {
    /// The globals and constants to declare, in order.
    pub(crate) globals: Vec<Var>,
    /// Every type that is mentioned, each after those that it holds by value.
    pub(crate) types: Vec<Ty>,
    /// The locals and parameters of each function of `call_order`.
    pub(crate) locals: Vec<Vec<Var>>,
    used: Vec<bool>,
    type_seen: Vec<bool>,
    by_value: Vec<bool>,
    expr_seen: Vec<bool>,
    pending_exprs: Vec<Expr>,
    pending_types: Vec<Ty>,
}

impl Usage {
    /// With `keep_interface`, resources, inputs and outputs are declared even if nothing uses them.
    pub(crate) fn new(program: &Program<'_>, keep_interface: bool) -> Self {
        let mut usage = Self {
            globals: Vec::new(),
            types: Vec::with_capacity(program.type_count()),
            locals: Vec::new(),
            used: vec![false; program.variables.len()],
            type_seen: vec![false; program.type_count()],
            by_value: vec![false; program.type_count()],
            expr_seen: vec![false; program.expr_count()],
            pending_exprs: Vec::with_capacity(32),
            pending_types: Vec::new(),
        };
        for &var in &program.globals {
            let variable = &program[var];
            let is_interface = variable.class().is_some_and(|class| {
                use spirv_kit_grammar::StorageClass as Class;
                !matches!(class, Class::Private | Class::Workgroup) && variable.decorations.built_in().is_none()
            });
            if keep_interface && is_interface || variable.decorations.has(Decoration::SpecId) {
                usage.variable(program, var);
            }
        }
        program.kept.iter().for_each(|&var| usage.variable(program, var));
        usage.pending_exprs.extend(program.entry.workgroup_size.into_iter().flatten());
        for &function in &program.call_order {
            usage.locals.push(Vec::new());
            usage.value_type(program, program[function].result);
            program[function].parameters.iter().for_each(|&parameter| usage.variable(program, parameter));
            Stmt::walk(&program[function].body, &mut |stmt| {
                if let Stmt::Declare { var, .. } = *stmt {
                    usage.variable(program, var);
                }
                usage.pending_exprs.extend(stmt.exprs());
                usage.drain(program);
            });
            usage.drain(program);
        }
        usage.globals = program.globals.iter().copied().filter(|&var| usage.uses(var)).collect();
        usage
    }

    pub(crate) fn uses(&self, var: Var) -> bool {
        self.used[var.index()]
    }

    /// Whether a type is that of a value, local or member, and not only that of a global or of what a pointer points to.
    pub(crate) fn is_value_type(&self, ty: Ty) -> bool {
        self.by_value.get(ty.index()) == Some(&true)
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
                self.expr(program, expr);
            } else if let Some(ty) = self.pending_types.pop() {
                self.ty(program, ty);
            } else {
                return;
            }
        }
    }

    fn expr(&mut self, program: &Program<'_>, expr: Expr) {
        if std::mem::replace(&mut self.expr_seen[expr.index()], true) {
            return;
        }
        match program[expr].kind {
            Kind::Var(var) => self.variable(program, var),
            // A literal index is printed without a type.
            Kind::Literal(_) => self.ty(program, program[expr].ty),
            _ if program.is_place(expr) => self.ty(program, program[expr].ty),
            _ => self.value_type(program, program[expr].ty),
        }
        self.pending_exprs.extend(program.args(expr).iter().rev());
    }

    fn variable(&mut self, program: &Program<'_>, var: Var) {
        if std::mem::replace(&mut self.used[var.index()], true) {
            return;
        }
        let variable = &program[var];
        self.pending_exprs.extend(variable.initializer);
        match variable.storage {
            Storage::Global(_) => self.ty(program, variable.ty),
            Storage::Constant => self.value_type(program, variable.ty),
            _ => {
                self.value_type(program, variable.ty);
                self.locals.last_mut().into_iter().for_each(|locals| locals.push(var));
            }
        }
    }

    fn value_type(&mut self, program: &Program<'_>, ty: Ty) {
        if !std::mem::replace(&mut self.by_value[ty.index()], true) {
            self.by_value[program.innermost(ty).index()] = true;
            self.ty(program, ty);
        }
    }

    fn ty(&mut self, program: &Program<'_>, ty: Ty) {
        if std::mem::replace(&mut self.type_seen[ty.index()], true) {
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
