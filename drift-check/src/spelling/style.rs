//! The settings of rustfmt that decide how an attribute is laid out.

use std::path::Path;

use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

use crate::source::read_text;

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct Style {
    max_width: u16,
    tab_spaces: u8,
    hard_tabs: bool,
    use_small_heuristics: String,
    attr_fn_like_width: Option<u16>,
}

impl Default for Style {
    fn default() -> Style {
        Style {
            max_width: 100,
            tab_spaces: 4,
            hard_tabs: false,
            use_small_heuristics: String::new(),
            attr_fn_like_width: None,
        }
    }
}

impl Style {
    /// The style from the nearest `rustfmt.toml`. A broken one gives the default, and is left for
    /// rustfmt to report.
    pub fn of(file: &Path) -> Style {
        let names = |folder: &Path| [".rustfmt.toml", "rustfmt.toml"].map(|name| folder.join(name));
        let nearest = file.ancestors().skip(1).flat_map(names).find(|path| path.is_file());
        nearest.and_then(|path| toml::from_str(&read_text(&path).ok()?).ok()).unwrap_or_default()
    }

    /// One level further in than `indent`.
    pub fn deeper(&self, indent: &str) -> String {
        match self.hard_tabs {
            true => format!("{indent}\t"),
            false => format!("{indent}{}", " ".repeat(self.tab_spaces.into())),
        }
    }

    /// The columns that a line has left after `start`.
    pub fn room(&self, start: &str) -> usize {
        let tabs = start.matches('\t').count() * usize::from(self.tab_spaces);
        usize::from(self.max_width).saturating_sub(tabs + start.replace('\t', "").width())
    }

    /// The most columns that the arguments of an attribute may take on one line.
    pub fn arguments_width(&self) -> usize {
        let max_width = usize::from(self.max_width);
        match (self.attr_fn_like_width, self.use_small_heuristics.to_lowercase().as_str()) {
            (Some(width), _) => width.into(),
            (None, "max" | "off") => max_width,
            // rustfmt scales its 70 columns to a longer line, in steps of a tenth.
            (None, _) => 7 * ((max_width + 5) / 10).max(10),
        }
    }
}
