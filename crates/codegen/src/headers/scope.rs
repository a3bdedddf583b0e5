//! Refuses the names that a header could not declare. Renaming one would hide it from the code that expects it.

use std::collections::HashSet;

use crate::Error;

/// The words that a language keeps for itself, with spaces between.
pub(super) type Keywords = &'static str;

/// Of C and C++ together, since C++ includes C's headers. The last few are macros that our headers define or test.
pub(super) const C_FAMILY: Keywords = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char16_t char32_t char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual \
    union unsigned using virtual void volatile wchar_t while xor xor_eq \
    SPV_ENABLE_UTILITY_CODE SPV_REVISION SPV_VERSION spirv_H spirv_HPP";

pub(super) const LUA: Keywords = "and break do else elseif end false for function global goto if in local nil not or \
    repeat return then true until while";

pub(super) const C_SHARP: Keywords = "abstract as base bool break byte case catch char checked class const continue \
    decimal default delegate do double else enum event explicit extern false finally fixed float for foreach goto if \
    implicit in int interface internal is lock long namespace new null object operator out override params private \
    protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw \
    true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while";

/// Those that C# lacks: a grammar gets both headers or neither.
pub(super) const BEEF: Keywords = "alignof alloctype append asm box comptype concrete decltype defer delete extension \
    fallthrough function inline isconst let mixin mut nameof nullable offsetof repeat rettype scope strideof typealias \
    uint32 var when where yield";

/// With the properties that no member may replace.
pub(super) const D: Keywords = "abstract alias align alignof asm assert auto body bool break byte case cast catch \
    cdouble cent cfloat char class const continue creal dchar debug default delegate delete deprecated do double else \
    enum export extern false final finally float for foreach foreach_reverse function goto idouble if ifloat immutable \
    import in inout int interface invariant ireal is lazy long macro mangleof mixin module new nothrow null out \
    override package pragma private protected public pure real ref return scope shared short sizeof static struct \
    super switch synchronized template this throw true try typeid typeof ubyte ucent uint ulong union unittest ushort \
    version void wchar while with";

/// The names that one scope of a header has declared.
pub(super) struct Scope<'a> {
    grammar_file: &'a str,
    header_file: &'a str,
    keywords: Option<Keywords>,
    declared: HashSet<String>,
}

impl<'a> Scope<'a> {
    /// Without keywords the names are quoted, and need only differ.
    pub(super) fn new(grammar_file: &'a str, header_file: &'a str, keywords: Option<Keywords>) -> Self {
        Self { grammar_file, header_file, keywords, declared: HashSet::new() }
    }

    /// `name` has only letters, digits and underscores.
    pub(super) fn declare(&mut self, name: String) -> Result<(), Error> {
        let problem = match (self.keywords, name.as_bytes()) {
            _ if self.declared.contains(&name) => "it would be declared twice",
            (Some(_), [b'0'..=b'9', ..]) => "it would start with a digit",
            (Some(_), [b'_', b'_' | b'A'..=b'Z', ..] | [.., b'_', b'_']) => "it is reserved for the compiler",
            (Some(keywords), _) if keywords.split(' ').any(|keyword| keyword == name) => "it is a keyword",
            _ => {
                self.declared.insert(name);
                return Ok(());
            }
        };
        Err(Error::new(self.grammar_file, &format!("the name {name}"), format!("{problem} in {}", self.header_file)))
    }
}
