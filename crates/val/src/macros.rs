//! The macros in which rules are declared and checked.

/// Declares a file's rules, and gathers them with those of the `include`d modules in `RULES`.
///
/// A rule's code is its name in kebab case, so a name never changes. Its doc comment is what `--explain` prints.
///
/// ```text
/// /// What the rule is. How to fix a breach.
/// PLAIN_RULE;
/// STANDALONE_RULE = "Flat-04670";                 // VUID-StandaloneSpirv-Flat-04670
/// OTHER_RULE = vuid "RuntimeSpirv-Size-11165";    // VUID-RuntimeSpirv-Size-11165
/// TABLE_RULE = cites is_table_vuid;               // any VUID that the function accepts; see `Context::fail_citing`
/// LENIENT_RULE = "Flat-04744", warning;           // a breach is reported, but the module stays valid
/// ```
macro_rules! rules {
    (
        $(include $($module:ident),+;)?
        $($(#[doc = $doc:literal])+ $name:ident
            $(= $($standalone:literal)? $(vuid $vuid:literal)? $(cites $cites:path)?)? $(, $severity:ident)?;)*
    ) => {
        $(
            $(#[doc = $doc])+
            pub(crate) static $name: $crate::Rule = {
                const CODE: [u8; stringify!($name).len()] = $crate::rule::kebab_case(stringify!($name));
                $crate::Rule::new(&CODE, concat!($($doc),+))$(
                    $(.with_vuid(concat!("VUID-StandaloneSpirv-", $standalone)))?
                    $(.with_vuid(concat!("VUID-", $vuid)))?
                    $(.citing($cites))?
                )?$(.$severity())?
            };
        )*
        pub(crate) static RULES: $crate::rule::RuleSet =
            $crate::rule::RuleSet { own: &[$(&$name),*], nested: &[$($(&$module::RULES),+)?] };
    };
}

/// Reports a breach of a rule, and gives `Err(Stop)` unless the rule is turned off or is a warning.
///
/// `$at` is the instruction to blame, an id for its definition, or `WholeModule`. `$rule` is a rule or a
/// `&'static Rule`.
macro_rules! fail {
    ($cx:expr, $at:expr, $rule:expr, $($message:tt)+) => {
        $cx.fail($at, $rule.itself(), format_args!($($message)+))
    };
}

/// Reports a breach after which the check cannot go on, and returns.
macro_rules! bail {
    ($($arguments:tt)+) => {{
        let _ = fail!($($arguments)+);
        return Err($crate::report::Stop);
    }};
}

/// Reports a breach and returns, unless the condition holds, or the rule is turned off or is a warning.
macro_rules! ensure {
    ($cx:expr, $at:expr, $condition:expr, $rule:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            fail!($cx, $at, $rule, $($message)+)?;
        }
    };
}

/// Whether a value is one of an enum's constants: `is!(class, StorageClass::{Input | Output})`.
macro_rules! is {
    ($value:expr, $enum:ident::{$($name:ident)|+}) => {
        matches!($value, $($enum::$name)|+)
    };
}

/// An array with a value for each common opcode, worked out when compiling.
macro_rules! by_opcode {
    (|$op:ident| $value:expr) => {{
        let mut values = [{
            let $op = Op::Nop;
            $value
        }; _];
        let mut number = 0;
        while number < $crate::COMMON_OPCODES {
            let $op = Op(number as u16);
            values[number] = $value;
            number += 1;
        }
        values
    }};
}

/// Gives a set of `bitflags!` the method `when`.
macro_rules! impl_when {
    ($set:ident) => {
        impl $set {
            /// These flags if the condition holds, or else none.
            #[inline]
            pub(crate) const fn when(self, condition: bool) -> Self {
                if condition { self } else { Self::empty() }
            }
        }
    };
}
