//! Functions and calls.
//!
//! Shading languages cannot pass most globals by reference. A function is therefore lifted once for each choice of
//! globals that it is passed, and names them itself; only the indices on the way to a part stay parameters.

use smallvec::{SmallVec, smallvec};
use spirv_kit_grammar::{Effects, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::{Lifter, Meaning};
use crate::collections::HashMap;
use crate::error::Result;
use crate::limits::MAX_ARGUMENTS;
use crate::tree::{Args, Expr, Func, Function, Kind, Storage, Ty, Type, Var};

/// How an argument is built, innermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    /// The whole argument is a parameter.
    Passed,
    /// The same variable as the argument at this position. Two parameters would be two copies of it.
    Alias(usize),
    Global(Var),
    Part(u32),
    /// An element by a parameter of this type.
    Element(Ty),
    Load,
    /// The image of a sampled image, or a sampled image of the last two.
    Op(Op, Ty),
    /// The argument is complete.
    End,
}

#[derive(Default)]
pub(super) struct Instances {
    known: HashMap<(Id, Vec<Step>), Func>,
    steps: SmallVec<[Vec<Step>; 4]>,
    callees: SmallVec<[SmallVec<[Func; 4]>; 4]>,
}

impl<'m> Lifter<'m> {
    pub(super) fn entry_functions(&mut self, entry: Id) -> Result<()> {
        self.program.origin = Some(self.program.entry.origin);
        self.program.entry.function = self.instance(entry, Vec::new());
        self.bodies(0)
    }

    /// A function that has no counterpart in the module.
    pub(super) fn empty_function(&mut self) -> Func {
        self.instance(Id::NONE, Vec::new())
    }

    /// The instance of a function that is passed all its arguments. It counts as a callee of the entry point.
    pub(super) fn called_from_outside(&mut self, id: Id) -> Func {
        let count = self.module.function_named(id).map_or(0, |function| self.module.parameters(function).count());
        let function = self.instance(id, [Step::Passed, Step::End].repeat(count));
        self.instances.callees[self.program.entry.function.index()].push(function);
        function
    }

    /// Lifts the functions from the position `first` on, and those that they call.
    pub(super) fn bodies(&mut self, first: usize) -> Result<()> {
        let mut next = first;
        while next < self.program.functions.len() {
            self.function(Func::new(next))?;
            next += 1;
        }
        self.program.current = None;
        self.order_calls()
    }

    fn instance(&mut self, id: Id, steps: Vec<Step>) -> Func {
        let result = self.ty(self.module.type_of(id));
        *self.instances.known.entry((id, steps)).or_insert_with_key(|(_, steps)| {
            let name = self.program.source_names[id];
            let decorations = self.annotations.of(id);
            self.program.functions.push(Function { id, name, result, decorations, ..Function::default() });
            self.instances.steps.push(steps.clone());
            self.instances.callees.push(SmallVec::new());
            Func::new(self.program.functions.len() - 1)
        })
    }

    pub(super) fn call(&mut self, call: view::FunctionCall<'m>, ty: Ty) -> Result<Expr> {
        if self.is_logical_pointer(call.inst.ty()) || self.program.is_opaque(ty) {
            return Err(self.program.unsupported("a function cannot return a handle or logical pointer"));
        }
        if call.arguments.len() > MAX_ARGUMENTS {
            return Err(self.program.past_limit(format_args!("the call has more than {MAX_ARGUMENTS} arguments")));
        }
        let mut steps = Vec::new();
        let mut args = Args::new();
        let mut earlier = Args::new();
        for &id in call.arguments {
            let mut arg = self.value(id)?;
            if let Some(&handle) = self.handles.get(&arg) {
                arg = if matches!(self.program[handle].kind, Kind::Load) { self.program.arg(handle, 0) } else { arg };
            }
            if self.is_bound(arg) {
                self.describe(arg, &mut steps, &mut args);
            } else if let Some(position) = earlier.iter().position(|&other| other == arg && self.program.is_place(arg))
            {
                steps.push(Step::Alias(position));
            } else {
                steps.push(Step::Passed);
                args.push(arg);
            }
            steps.push(Step::End);
            earlier.push(arg);
        }
        self.program.spend(steps.len())?;
        let callee = self.instance(call.function, steps);
        self.instances.callees[self.program.current.unwrap_or_default().index()].push(callee);
        Ok(self.program.add_with(Kind::Call(callee), ty, &args, Effects::ALL))
    }

    /// Whether the callee names the argument itself.
    fn is_bound(&self, arg: Expr) -> bool {
        let program = &self.program;
        match program[arg].kind {
            Kind::Op(Op::SampledImage | Op::Image) => {
                program.args(arg).iter().all(|&handle| program.root(handle).is_some() && self.is_bound(handle))
            }
            _ => {
                let is_handle = program.is_opaque(program[arg].ty) && !matches!(program.type_of(arg), Type::Void);
                (is_handle || program.is_place(arg))
                    && program.root(arg).is_some_and(|var| program[var].class().is_some())
            }
        }
    }

    fn describe(&self, arg: Expr, steps: &mut Vec<Step>, indices: &mut Args) {
        let program = &self.program;
        let [base, index] = program.operands(arg);
        let step = match program[arg].kind {
            Kind::Var(var) => return steps.push(Step::Global(var)),
            Kind::Op(op) => {
                program.args(arg).iter().for_each(|&handle| self.describe(handle, steps, indices));
                return steps.push(Step::Op(op, program[arg].ty));
            }
            Kind::Member(member) => Step::Part(member),
            Kind::Swizzle(components) => Step::Part(components.as_slice()[0].into()),
            Kind::Index => {
                program.as_literal(index).map_or(Step::Element(program[index].ty), |index| Step::Part(index as u32))
            }
            _ => Step::Load,
        };
        self.describe(base, steps, indices);
        steps.push(step);
        if let Step::Element(_) = step {
            indices.push(index);
        }
    }

    fn parameter(&mut self, function: Func, inst: InstRef<'m>, steps: &[Step], earlier: &[Expr]) -> Expr {
        let mut stack = Args::new();
        for &step in steps {
            let mut pop = || stack.pop().unwrap_or_default();
            let expr = match step {
                Step::Alias(position) => return earlier[position],
                Step::Global(var) => self.program.place(var),
                Step::Part(index) => self.program.part(pop(), index),
                Step::Load => self.program.load(pop()),
                Step::Op(Op::Image, ty) => self.program.add(Kind::Op(Op::Image), ty, &[pop()]),
                Step::Op(op, ty) => {
                    let sampler = pop();
                    let image = pop();
                    self.program.add(Kind::Op(op), ty, &[image, sampler])
                }
                Step::Element(ty) => {
                    let var = self.program.add_variable(ty, Storage::Parameter);
                    self.program[var].name = self.program.texts.intern("index");
                    self.program[function].parameters.push(var);
                    let index = self.program.read(var);
                    self.program.element(pop(), index)
                }
                Step::Passed | Step::End => {
                    let class = self.module.storage_class(inst.ty()).filter(|_| !self.is_address(inst.ty()));
                    let ty = self.ty(inst.ty());
                    let var = self.variable(inst.id(), ty, class.map_or(Storage::Parameter, Storage::Reference));
                    self.program[function].parameters.push(var);
                    if class.is_some() { self.program.place(var) } else { self.program.read(var) }
                }
            };
            stack.push(expr);
        }
        let argument = stack.pop().unwrap_or_default();
        self.program.anchor(argument)
    }

    fn function(&mut self, handle: Func) -> Result<()> {
        let id = self.program[handle].id;
        let Some(function) = self.module.function_named(id).filter(|&found| self.module.entry_block(found).is_some())
        else {
            return Err(self
                .program
                .unsupported(format_args!("the function {id} has no body"))
                .at(self.module.def(id)));
        };
        self.program.current = Some(handle);
        self.program.blame(id);
        self.inserted = HashMap::default();
        self.phis = HashMap::default();
        self.program.emitted.reserve((self.module.inst_count() / 4 / self.program.functions.len()).min(256));
        let steps = std::mem::take(&mut self.instances.steps[handle.index()]);
        let mut arguments = steps.split(|&step| step == Step::End);
        let mut earlier = Args::new();
        for inst in self.module.parameters(function) {
            let steps = arguments.next().filter(|steps| !steps.is_empty());
            let steps = steps.ok_or_else(|| self.invalid("the function is called with too few arguments"))?;
            earlier.push(self.parameter(handle, inst, steps, &earlier));
            self.define(inst.id(), earlier[earlier.len() - 1]);
        }
        self.body(function)?;
        self.program[handle].body = std::mem::take(&mut self.program.emitted);
        if handle.index() + 1 < self.program.functions.len() {
            // The function may be lifted again, for other globals.
            let mut words = 0;
            for inst in self.module.function_insts(function) {
                words += inst.operands().len() + 1;
                inst.id().present().into_iter().for_each(|id| self.meanings[id] = Meaning::Unknown);
            }
            self.program.spend(words)?;
        }
        Ok(())
    }

    fn order_calls(&mut self) -> Result<()> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states: SmallVec<[_; 16]> = smallvec![State::New; self.program.functions.len()];
        let mut stack: SmallVec<[_; 8]> = smallvec![(self.program.entry.function, 0)];
        while let Some((caller, next)) = stack.pop() {
            states[caller.index()] = State::Open;
            let Some(&callee) = self.instances.callees[caller.index()].get(next) else {
                states[caller.index()] = State::Done;
                self.program.call_order.push(caller);
                continue;
            };
            stack.push((caller, next + 1));
            match states[callee.index()] {
                State::New => stack.push((callee, 0)),
                State::Open => {
                    self.program.blame(self.program[callee].id);
                    return Err(self.invalid("the function calls itself"));
                }
                State::Done => {}
            }
        }
        Ok(())
    }
}
