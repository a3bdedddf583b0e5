//! The slots that a host binds in a translated text, as the outside cases list them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

/// The language that a command line asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    Glsl,
    Hlsl,
    Msl,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

static MSL_ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[\[.*?\]\]"));
static MSL_SLOT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:buffer|texture|sampler|id|attribute|color|index|user|function_constant|threadgroup)\([^()]*\)")
});
static HLSL_SLOT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"register\([^()]*\)|: (?:TEXCOORD|COLOR|SV_Target)[0-9_]+\b"));
static GLSL_LAYOUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"layout\(.*?\)"));
static GLSL_SLOT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:set|binding|location|constant_id|input_attachment_index|num_views) = \d+|(?:component|index) = [1-9])",
    )
});

fn matches<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    pattern.find_iter(text).map(|found| found.as_str())
}

impl Language {
    pub(crate) fn of(flags: &[String]) -> Self {
        let has = |flag: &str| flags.iter().any(|given| given == flag);
        match () {
            () if has("--msl") => Self::Msl,
            () if has("--hlsl") => Self::Hlsl,
            () => Self::Glsl,
        }
    }

    /// What every line that has a slot contains. Patterns are slow, so the other lines are skipped.
    fn marks(self) -> &'static [&'static str] {
        match self {
            Self::Glsl => &["layout("],
            Self::Hlsl => &["register(", ": TEX", ": COL", ": SV_T"],
            Self::Msl => &["[["],
        }
    }

    fn slots_in_line(self, line: &str) -> Vec<String> {
        match self {
            Self::Glsl => {
                let qualifiers = |layout| Vec::from_iter(BTreeSet::from_iter(matches(&GLSL_SLOT, layout))).join(",");
                matches(&GLSL_LAYOUT, line).map(qualifiers).collect()
            }
            Self::Hlsl => matches(&HLSL_SLOT, line).map(|slot| slot.trim_start_matches(": ").to_owned()).collect(),
            Self::Msl => {
                let slots = matches(&MSL_ATTRIBUTES, line).flat_map(|attributes| matches(&MSL_SLOT, attributes));
                slots.map(str::to_owned).collect()
            }
        }
    }

    /// The slots of a text, such as `buffer(0)`, `register(t1,space0)` or `binding=2,set=0`.
    pub(crate) fn slots(self, text: &str) -> BTreeSet<String> {
        let lines = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        let lines = lines.filter(|line| self.marks().iter().any(|mark| line.contains(mark)));
        let slots = lines.flat_map(|line| self.slots_in_line(line)).filter(|slot| !slot.is_empty());
        slots.map(|slot| slot.replace(' ', "")).collect()
    }
}

/// Describes how two sets of slots differ.
pub(crate) fn difference(expected: &BTreeSet<String>, got: &BTreeSet<String>) -> Option<String> {
    let list = |slots: std::collections::btree_set::Difference<'_, String>| {
        Vec::from_iter(slots.take(6).map(String::as_str)).join(" ")
    };
    (expected != got)
        .then(|| format!("lacks [{}], adds [{}]", list(expected.difference(got)), list(got.difference(expected))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_found_outside_comments() {
        let slots = |language: Language, text| Vec::from_iter(language.slots(text));
        assert_eq!(
            slots(Language::Glsl, "layout(set = 1, binding = 2, std140) uniform B // layout(location = 3)"),
            ["binding=2,set=1"]
        );
        assert_eq!(
            slots(Language::Hlsl, "T t : register(t1, space0);\nfloat2 uv : TEXCOORD3;"),
            ["TEXCOORD3", "register(t1,space0)"]
        );
        assert_eq!(slots(Language::Msl, "float4 c [[color(0), index(1)]], texture(2)"), ["color(0)", "index(1)"]);
    }
}
