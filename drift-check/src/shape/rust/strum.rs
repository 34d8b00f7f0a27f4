//! The names that strum's derives give the variants of an enum.

use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToTitleCase, ToTrainCase,
    ToUpperCamelCase,
};

use super::Shapes;
use crate::ir::{Options, Variant};
use crate::resolve::TypeId;

impl Shapes<'_, '_> {
    /// The strings that `EnumString` parses as this variant. Empty if it is not derived.
    pub fn strum_names(&self, id: TypeId, variant: usize) -> Vec<String> {
        let info = self.program.ty(id);
        let variant = info.variants().get(variant).filter(|variant| has_a_name(variant));
        let Some(variant) = variant.filter(|_| info.derives("EnumString")) else {
            return Vec::new();
        };
        let written = variant.strum.all("serialize").chain(variant.strum.all("to_string"));
        let written: Vec<_> = written.map(str::to_owned).collect();
        if written.is_empty() { vec![restyled(&variant.name, &info.ir.strum)] } else { written }
    }

    /// The string that strum's `Display`, `AsRefStr` or `IntoStaticStr` gives, if one is derived.
    pub fn strum_display(&self, id: TypeId, variant: usize) -> Option<String> {
        let info = self.program.ty(id);
        let variant = info.variants().get(variant).filter(|variant| has_a_name(variant))?;
        // derive_more and displaydoc derive `Display` too, so that derive counts only with another
        // sign of strum.
        let has_options = !info.ir.strum.0.is_empty() || !variant.strum.0.is_empty();
        let is_derived = ["AsRefStr", "IntoStaticStr"].iter().any(|name| info.derives(name))
            || info.derives("Display") && (has_options || info.derives("EnumString"));
        let longest = variant.strum.all("serialize").max_by_key(|name| name.len());
        let name = match variant.strum.get("to_string").or(longest) {
            Some(written) => written.to_owned(),
            None => restyled(&variant.name, &info.ir.strum),
        };
        let [prefix, suffix] = ["prefix", "suffix"].map(|key| info.ir.strum.get(key).unwrap_or(""));
        // `Display` fills `{}` with the variant's fields, so such a name is not constant.
        let is_fixed = !name.contains('{') && !variant.strum.has("transparent");
        (is_derived && is_fixed).then(|| format!("{prefix}{name}{suffix}"))
    }

    /// Whether the enum has a `#[strum(default)]` variant, which takes every string that names no
    /// other.
    pub fn strum_takes_any(&self, id: TypeId) -> bool {
        self.program.ty(id).variants().iter().any(|variant| variant.strum.has("default"))
    }

    /// Whether `EnumString` parses this variant's names in any ASCII case.
    pub fn strum_ignores_case(&self, id: TypeId, variant: usize) -> bool {
        let (info, key) = (self.program.ty(id), "ascii_case_insensitive");
        let own = info.variants().get(variant).and_then(|variant| variant.strum.get(key));
        own.or(info.ir.strum.get(key)).is_some_and(|flag| flag != "false")
    }
}

fn has_a_name(variant: &Variant) -> bool {
    !variant.strum.has("disabled") && !variant.strum.has("default")
}

fn restyled(name: &str, options: &Options) -> String {
    match options.get("serialize_all").unwrap_or_default() {
        "lowercase" => name.to_lowercase(),
        "UPPERCASE" => name.to_uppercase(),
        "PascalCase" | "camel_case" => name.to_upper_camel_case(),
        "camelCase" | "mixed_case" => name.to_lower_camel_case(),
        "snake_case" | "snek_case" => name.to_snake_case(),
        "kebab-case" | "kebab_case" => name.to_kebab_case(),
        "SCREAMING_SNAKE_CASE" | "shouty_snake_case" | "shouty_snek_case" => {
            name.to_shouty_snake_case()
        }
        "SCREAMING-KEBAB-CASE" => name.to_kebab_case().to_uppercase(),
        "title_case" => name.to_title_case(),
        "Train-Case" => name.to_train_case(),
        _ => name.to_owned(),
    }
}
