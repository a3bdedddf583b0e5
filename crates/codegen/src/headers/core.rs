//! The headers of a core grammar: a row of templates for each language.

use serde_json::{Map, Value, json};

use super::enums::{Enum, Form};
use super::scope::{self, Keywords, Scope};
use super::{Header, check_names, preamble, utilities};
use crate::{Error, Grammar};

/// That of the headers themselves. SPIRV-Headers keeps it at 1 whatever the grammar's own revision is.
const REVISION: u32 = 1;

/// How a language names the members of an enum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    /// In one scope, so with the enum's name in each, after this prefix.
    Flat(&'static str),
    /// Within the enum. One that starts with a digit gets the enum's name in front.
    Scoped,
    /// The same, but with an underscore in front.
    Underscored,
}

impl Naming {
    pub(super) fn prefix(self) -> &'static str {
        if let Self::Flat(prefix) = self { prefix } else { "" }
    }

    pub(super) fn member(self, of: &Enum<'_>, name: &str) -> String {
        let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
        match self {
            Self::Flat(prefix) if of.kind == "Op" && name.starts_with("Op") => format!("{prefix}{name}"),
            Self::Flat(prefix) => format!("{prefix}{}{name}{}", of.kind, of.form.suffix()),
            Self::Scoped if starts_with_digit => format!("{}{name}", of.kind),
            Self::Underscored if starts_with_digit => format!("_{name}"),
            _ => name.to_owned(),
        }
    }

    /// The member that stands for no bit, or that makes the enum 32 bits wide.
    fn extra(self, of: &Enum<'_>, name: &str) -> String {
        if let Self::Flat(prefix) = self { format!("{prefix}{}{name}", of.kind) } else { name.to_owned() }
    }
}

/// In each template, `$NAME` and `$VALUE` are filled in.
struct Language {
    file_name: &'static str,
    comment: &'static str,
    /// `None` where names are quoted.
    keywords: Option<Keywords>,
    naming: Naming,
    start: &'static str,
    constant: &'static str,
    enum_start: &'static str,
    member: &'static str,
    enum_end: &'static str,
    has_max: bool,
    end: &'static str,
}

const C: Language = Language {
    file_name: "spirv.h",
    comment: "//",
    keywords: Some(scope::C_FAMILY),
    naming: Naming::Flat("Spv"),
    start: "#ifndef spirv_H\n#define spirv_H\n\ntypedef unsigned int SpvId;\n\n#define SPV_VERSION $VALUE\n#define SPV_REVISION $NAME\n\n",
    constant: "static const unsigned int Spv$NAME = $VALUE;\n",
    enum_start: "\ntypedef enum Spv$NAME_ {\n",
    member: "    $NAME = $VALUE,\n",
    enum_end: "} Spv$NAME;\n",
    has_max: true,
    end: "\n#endif\n",
};

const CPP: Language = Language {
    file_name: "spirv.hpp",
    naming: Naming::Flat(""),
    start: "#ifndef spirv_HPP\n#define spirv_HPP\n\nnamespace spv {\n\ntypedef unsigned int Id;\n\n#define SPV_VERSION $VALUE\n#define SPV_REVISION $NAME\n\n",
    constant: "static const unsigned int $NAME = $VALUE;\n",
    enum_start: "\nenum $NAME {\n",
    enum_end: "};\n",
    end: "\n}  // namespace spv\n\n#endif\n",
    ..C
};

const LUA: Language = Language {
    file_name: "spirv.lua",
    comment: "--",
    keywords: Some(scope::LUA),
    naming: Naming::Scoped,
    start: "spv = {\n",
    constant: "    $NAME = $VALUE,\n",
    enum_start: "\n    $NAME = {\n",
    member: "        $NAME = $VALUE,\n",
    enum_end: "    },\n",
    has_max: true,
    end: "}\n",
};

const C_SHARP: Language = Language {
    file_name: "spirv.cs",
    keywords: Some(scope::C_SHARP),
    naming: Naming::Scoped,
    start: "namespace Spv\n{\n    public static class Specification\n    {\n",
    constant: "        public const uint $NAME = $VALUE;\n",
    enum_start: "\n        public enum $NAME\n        {\n",
    member: "            $NAME = $VALUE,\n",
    enum_end: "        }\n",
    end: "    }\n}\n",
    ..C
};

const LANGUAGES: [Language; 8] = [
    C,
    CPP,
    Language {
        file_name: "spirv.hpp11",
        naming: Naming::Scoped,
        enum_start: "\nenum class $NAME : unsigned {\n",
        ..CPP
    },
    LUA,
    Language {
        file_name: "spirv.py",
        comment: "#",
        keywords: None,
        constant: "    '$NAME' : $VALUE,\n",
        enum_start: "\n    '$NAME' : {\n",
        member: "        '$NAME' : $VALUE,\n",
        has_max: false,
        ..LUA
    },
    C_SHARP,
    Language {
        file_name: "spirv.bf",
        keywords: Some(scope::BEEF),
        start: "namespace Spv\n{\n    using System;\n\n    public static class Specification\n    {\n",
        constant: "        public const uint32 $NAME = $VALUE;\n",
        enum_start: "\n        [AllowDuplicates, CRepr] public enum $NAME\n        {\n",
        ..C_SHARP
    },
    Language {
        file_name: "spv.d",
        keywords: Some(scope::D),
        naming: Naming::Underscored,
        start: "module spv;\n\n",
        constant: "enum uint $NAME = $VALUE;\n",
        enum_start: "\nenum $NAME : uint\n{\n",
        enum_end: "}\n",
        end: "",
        ..C
    },
];

fn fill(template: &str, name: &str, value: &str) -> String {
    template.replace("$NAME", name).replace("$VALUE", value)
}

type Constants = [(&'static str, u32); 5];

/// What the templates and the functions declare beside the enums.
const OWN_NAMES: &str = "Id HasResultAndType Specification System a b value opcode hasResult hasResultType";

impl Language {
    /// The name and value of each member, those that the headers add included.
    fn members(&self, of: &Enum<'_>) -> Vec<(String, String)> {
        let is_mask = of.form == Form::Mask;
        let spell = |(value, name): (u32, &str)| {
            (self.naming.member(of, name), if is_mask { format!("{value:#010x}") } else { value.to_string() })
        };
        let none = is_mask.then(|| (self.naming.extra(of, "MaskNone"), "0".to_owned()));
        let max = (self.has_max && !is_mask).then(|| (self.naming.extra(of, "Max"), "0x7fffffff".to_owned()));
        none.into_iter().chain(of.members().into_iter().map(spell)).chain(max).collect()
    }

    fn check_identifiers(&self, file: &str, grammar: &Grammar, constants: Constants) -> Result<(), Error> {
        let new_scope = || Scope::new(file, self.file_name, self.keywords);
        let (mut outer, prefix) = (new_scope(), self.naming.prefix());
        for name in OWN_NAMES.split(' ').chain(constants.map(|(name, _)| name)) {
            outer.declare(format!("{prefix}{name}"))?;
        }
        for each in Enum::all(grammar) {
            outer.declare(format!("{prefix}{}", each.name()))?;
            outer.declare(format!("{prefix}{}ToString", each.name()))?;
            let mut inner = new_scope();
            let scope = if matches!(self.naming, Naming::Flat(_)) { &mut outer } else { &mut inner };
            self.members(&each).into_iter().try_for_each(|(name, _)| scope.declare(name))?;
        }
        Ok(())
    }

    fn header(&self, grammar: &Grammar, constants: Constants) -> Header {
        let mut text = preamble(grammar, self.comment)
            + &fill(self.start, &REVISION.to_string(), &format!("{:#x}", constants[1].1));
        text.extend(constants.map(|(name, value)| {
            fill(self.constant, name, &if value < 256 { value.to_string() } else { format!("{value:#010x}") })
        }));
        for each in Enum::all(grammar) {
            text += &fill(self.enum_start, &each.name(), "");
            text.extend(self.members(&each).iter().map(|(name, value)| fill(self.member, name, value)));
            text += &fill(self.enum_end, &each.name(), "");
        }
        if self.file_name.starts_with(C.file_name) {
            text += &utilities::functions(grammar, self.naming);
        }
        Header { file_name: self.file_name.to_owned(), text: text + self.end }
    }
}

fn json_header(grammar: &Grammar, constants: Constants) -> Header {
    let mut meta: Map<String, Value> =
        constants.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
    meta.insert("Comment".to_owned(), json!([grammar.copyright]));
    let enums = Enum::all(grammar).filter(|each| each.form != Form::Mask).map(|each| {
        let values: Map<String, Value> = each
            .members()
            .into_iter()
            .map(|(value, name)| (Naming::Scoped.member(&each, name), value.into()))
            .collect();
        json!({ "Name": each.kind, "Type": if each.form == Form::Shift { "Bit" } else { "Value" }, "Values": values })
    });
    Header {
        file_name: "spirv.json".to_owned(),
        text: format!("{:#}\n", json!({ "spv": { "meta": meta, "enum": Vec::from_iter(enums) } })),
    }
}

/// The headers for C, C++, C++11, Lua, Python, C#, Beef, D and JSON. `file` is what errors call the grammar.
///
/// # Errors
/// If the grammar states no magic number or version, or if a name in a header would be no identifier, a keyword or
/// declared twice.
pub fn core_headers(file: &str, grammar: &Grammar) -> Result<Vec<Header>, Error> {
    check_names(file, grammar, [])?;
    let Some((magic, version)) = grammar.magic_number.zip(grammar.spirv_version) else {
        return Err(Error::new(
            file,
            "the top level",
            "a core grammar needs magic_number, major_version and minor_version",
        ));
    };
    let version = u32::from_be_bytes([0, version.major, version.minor, 0]);
    let constants = [
        ("MagicNumber", magic),
        ("Version", version),
        ("Revision", REVISION),
        ("OpCodeMask", 0xffff),
        ("WordCountShift", 16),
    ];
    LANGUAGES.iter().try_for_each(|language| language.check_identifiers(file, grammar, constants))?;
    Ok(LANGUAGES
        .iter()
        .map(|language| language.header(grammar, constants))
        .chain([json_header(grammar, constants)])
        .collect())
}
