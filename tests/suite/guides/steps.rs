//! Reads the code blocks of a guide as steps.

pub enum Step<'a> {
    Write {
        path: &'a str,
        text: &'a str,
    },
    Edit {
        path: &'a str,
        old: String,
        new: String,
    },
    /// `output` is `None` where the guide does not show it.
    Run {
        script: &'a str,
        status: u8,
        output: Option<&'a str>,
    },
}

pub fn read(guide: &str) -> Vec<Step<'_>> {
    // The fences cut the page into prose and blocks by turns, with prose at both ends.
    let parts: Vec<_> = guide.split("\n```").collect();
    assert!(parts.len() > 1 && parts.len() % 2 == 1, "a guide has code blocks, and closes each");
    let mut steps = Vec::new();
    for (prose, block) in parts.iter().step_by(2).zip(parts.iter().skip(1).step_by(2)) {
        assert!(!prose.contains("```"), "an indented block would not be followed:\n{prose}");
        let (language, text) = block.split_once('\n').unwrap();
        match language.trim_end() {
            "sh" => steps.push(Step::Run { script: text, status: 0, output: None }),
            "console" => {
                let session = text.strip_prefix("$ ").expect("a console block starts with `$ `");
                steps.extend(session.split("\n$ ").map(command));
            }
            "diff" => steps.extend(text.split("\n@@\n").map(|hunk| edit(named_file(prose), hunk))),
            _ => steps.push(Step::Write { path: named_file(prose), text }),
        }
    }
    steps
}

fn named_file(prose: &str) -> &str {
    let named = prose.trim_end().strip_suffix("`:").and_then(|text| text.rsplit_once('`'));
    named.unwrap_or_else(|| panic!("no file is named for the block after:\n{prose}")).1
}

fn command(with_output: &str) -> Step<'_> {
    let (script, output) = with_output.split_once('\n').unwrap_or((with_output, ""));
    let status = script.split_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap());
    Step::Run { script, status, output: Some(output) }
}

fn edit<'a>(path: &'a str, hunk: &str) -> Step<'a> {
    let without = |sign| {
        let lines = hunk.lines().filter(|line| !line.starts_with(sign));
        lines.flat_map(|line| [line.get(1..).unwrap_or(""), "\n"]).collect()
    };
    Step::Edit { path, old: without('+'), new: without('-') }
}
