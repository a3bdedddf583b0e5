//! Rules as data, and the register of them all.

/// One rule of SPIR-V or of an environment. A problem has the code of the rule that it breaks.
#[derive(Debug)]
pub struct Rule {
    code: &'static str,
    vuid: Option<&'static str>,
    explanation: &'static str,
    is_warning: bool,
    /// Recognises the VUIDs of a rule that has one for each row of a table.
    cites: Option<fn(&str) -> bool>,
}

impl Rule {
    /// Its stable name, such as `load-type`.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Vulkan's name for it, if it has exactly one.
    pub fn vuid(&self) -> Option<&'static str> {
        self.vuid
    }

    /// What the rule is, and how to fix a breach.
    pub fn explanation(&self) -> &'static str {
        self.explanation.trim_start()
    }

    /// Whether a module that breaks it is still accepted, because compilers emit such modules and drivers run them.
    pub fn is_warning(&self) -> bool {
        self.is_warning
    }

    pub(crate) const fn warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    pub(crate) const fn new(code: &'static [u8], explanation: &'static str) -> Self {
        let Ok(code) = str::from_utf8(code) else { panic!("the names of rules are ASCII") };
        Self { code, vuid: None, explanation, is_warning: false, cites: None }
    }

    pub(crate) const fn with_vuid(self, vuid: &'static str) -> Self {
        Self { vuid: Some(vuid), ..self }
    }

    pub(crate) const fn citing(self, cites: fn(&str) -> bool) -> Self {
        Self { cites: Some(cites), ..self }
    }

    /// Lets macros take a rule and a reference to one alike.
    pub(crate) const fn itself(&'static self) -> &'static Self {
        self
    }
}

/// The rules of one file, and of the files below it.
pub(crate) struct RuleSet {
    pub(crate) own: &'static [&'static Rule],
    pub(crate) nested: &'static [&'static RuleSet],
}

pub(crate) const fn kebab_case<const LEN: usize>(name: &str) -> [u8; LEN] {
    let mut code = [b'-'; LEN];
    let mut index = 0;
    while index < LEN {
        if name.as_bytes()[index] != b'_' {
            code[index] = name.as_bytes()[index].to_ascii_lowercase();
        }
        index += 1;
    }
    code
}

/// Every rule, in order of code.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let mut all = Vec::new();
    let mut pending = vec![&crate::RULES];
    while let Some(set) = pending.pop() {
        all.extend_from_slice(set.own);
        pending.extend_from_slice(set.nested);
    }
    all.sort_by_key(|rule| rule.code);
    all.into_iter()
}

/// The rule with this code or VUID. Where several rules share a VUID, the first of them.
pub fn rule_named(code_or_vuid: &str) -> Option<&'static Rule> {
    rules().find(|rule| {
        rule.code == code_or_vuid
            || rule.vuid == Some(code_or_vuid)
            || rule.cites.is_some_and(|cites| cites(code_or_vuid))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_code_finds_its_own_rule() {
        for each in rules() {
            assert!(
                rule_named(each.code()).is_some_and(|found| std::ptr::eq(found, each)),
                "{} is not unique",
                each.code()
            );
            assert!(each.explanation().ends_with('.'), "{} lacks an explanation", each.code());
        }
    }
}
