//! The macros that turn the rows of `generated` into views and builder methods.

/// A row is `View = Opcode { field: Type = reader @ CONSTANT position, .. }`, where `reader` is a method of
/// [`Reader`](crate::view::Reader). The rows follow `core:`, or `(Set OpcodeType):` for an extended set.
macro_rules! views {
    ($set:tt: $($view:ident = $opcode:ident {
        $($field:ident: $ty:ty = $read:ident $(@ $constant:ident $position:literal)?),*
    })*) => {$(
        #[doc = concat!("The operands of `", stringify!($opcode), "`.")]
        #[derive(Clone, Copy)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "the fields are the operands that the specification names")]
        pub struct $view<'m> {
            pub inst: InstRef<'m>,
            $(pub $field: $ty,)*
        }

        #[allow(missing_docs, reason = "each is the position of the field of its name")]
        impl $view<'_> {
            $($(pub const $constant: usize = $position;)?)*
        }

        impl<'m> View<'m> for $view<'m> {
            #[inline]
            fn describes(inst: InstRef<'m>) -> bool {
                views!(@describes $set inst $opcode)
            }

            #[inline]
            #[allow(unused, reason = "some instructions have no operands")]
            fn read(inst: InstRef<'m>) -> Self {
                let mut reader = Reader::new(inst, views!(@first $set));
                Self { inst, $($field: reader.$read()),* }
            }
        }

        impl std::fmt::Debug for $view<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.inst, formatter)
            }
        }
    )*};
    (@describes core $inst:ident $opcode:ident) => {
        $inst.op().0 == grammar::Op::$opcode.0
    };
    (@describes ($set:ident $opcodes:ident) $inst:ident $opcode:ident) => {
        $inst.is_ext_inst(grammar::ExtInstSet::$set, grammar::$opcodes::$opcode.0)
    };
    (@first core) => {
        0
    };
    (@first $extended:tt) => {
        crate::view::ExtInst::ARGUMENTS
    };
}

/// The words of some method parameters.
macro_rules! encode {
    () => {
        Words::new()
    };
    ($($parameter:ident)+) => {{
        let mut words = Words::new();
        $($parameter.encode(&mut words);)+
        words
    }};
}

/// A row is `result method(parameter: Type, ..) = Opcode;`, where `result` says what the instruction defines: a typed
/// `value`, a `declaration` without a type, or nothing for a `statement`.
macro_rules! core_methods {
    ($($result:ident $method:ident($($parameter:ident: $ty:ty),*) = $opcode:ident;)*) => {
        /// A typed method for each instruction, for a [`Builder`](crate::Builder) or a [`Cursor`](crate::Cursor).
        ///
        /// A method has its opcode's name in snake case, and takes the result type and then the required operands. It
        /// gives the result, or a handle if the instruction has none. The method that ends in `_with` takes the optional
        /// operands too.
        ///
        /// Types and constants go to the module's globals, and are declared once. Only structs, arrays and pointers
        /// are new each time, so that they can be decorated.
        #[allow(clippy::too_many_arguments, reason = "the grammar decides")]
        pub trait InstBuilder: InstSink {
            $(core_methods!(@$result $method($($parameter: $ty),*) $opcode);)*

            /// Adds an `OpSwitch`. Each case is the bits of a value of the selector's type, and a label.
            #[track_caller]
            fn switch(&mut self, selector: Id, default: Id, cases: &[(u64, Id)]) -> Inst {
                let editor = self.editor();
                let ty = editor.type_of(selector);
                let mut words = encode!(selector default);
                for &(value, label) in cases {
                    (editor.literal_words(ty, value), label).encode(&mut words);
                }
                self.append(grammar::Op::Switch, &words)
            }

            /// Adds an instruction of any extended set, which is imported if the module lacks it.
            #[track_caller]
            fn ext_inst(&mut self, ty: Id, set: grammar::ExtInstSet, instruction: u32, arguments: &[Id]) -> Id {
                self.append_extended(ty, set, instruction, &arguments.to_words())
            }

            /// The instructions of GLSL.std.450: `builder.glsl().sqrt(float, x)`.
            fn glsl(&mut self) -> GlslBuilder<'_, Self> {
                GlslBuilder(self)
            }

            /// The instructions of OpenCL.std.
            fn opencl(&mut self) -> OpenClBuilder<'_, Self> {
                OpenClBuilder(self)
            }
        }

        impl<S: InstSink> InstBuilder for S {}
    };
    (@value $method:ident($($parameter:ident: $ty:ty),*) $opcode:ident) => {
        #[doc = concat!("Adds an `Op", stringify!($opcode), "`.")]
        #[track_caller]
        fn $method(&mut self, result_type: Id, $($parameter: $ty),*) -> Id {
            self.append_value(grammar::Op::$opcode, result_type, &encode!($($parameter)*))
        }
    };
    (@declaration $method:ident($($parameter:ident: $ty:ty),*) $opcode:ident) => {
        #[doc = concat!("Adds an `Op", stringify!($opcode), "`.")]
        #[track_caller]
        fn $method(&mut self, $($parameter: $ty),*) -> Id {
            self.append_value(grammar::Op::$opcode, Id::NONE, &encode!($($parameter)*))
        }
    };
    (@statement $method:ident($($parameter:ident: $ty:ty),*) $opcode:ident) => {
        #[doc = concat!("Adds an `Op", stringify!($opcode), "`.")]
        #[track_caller]
        fn $method(&mut self, $($parameter: $ty),*) -> Inst {
            self.append(grammar::Op::$opcode, &encode!($($parameter)*))
        }
    };
}

/// The rows of `core_methods!`, for an extended set.
macro_rules! extended_methods {
    ($builder:ident for $set:ident $opcodes:ident: $(value $method:ident($($parameter:ident: $ty:ty),*) = $opcode:ident;)*) => {
        #[doc = concat!("Adds instructions of [`grammar::ExtInstSet::", stringify!($set), "`], and imports the set.")]
        #[derive(Debug)]
        pub struct $builder<'b, S: ?Sized>(&'b mut S);

        impl<S: InstSink + ?Sized> $builder<'_, S> {$(
            #[doc = concat!("Adds a `", stringify!($opcode), "`.")]
            #[track_caller]
            pub fn $method(&mut self, result_type: Id, $($parameter: $ty),*) -> Id {
                let instruction = grammar::$opcodes::$opcode.0;
                self.0.append_extended(result_type, grammar::ExtInstSet::$set, instruction, &encode!($($parameter)*))
            }
        )*}
    };
}

/// A row is `method(parameter: Type, ..) = Flag;`.
macro_rules! flag_methods {
    ($mask:ident: $($method:ident($($parameter:ident: $ty:ty),*) = $flag:ident;)*) => {
        impl MaskOperand<grammar::$mask> {$(
            #[doc = concat!("Sets `", stringify!($flag), "`.")]
            #[must_use]
            pub fn $method(self, $($parameter: $ty),*) -> Self {
                self.with_parameters(grammar::$mask::$flag, encode!($($parameter)*))
            }
        )*}
    };
}
