//! Turns a doc comment into the summary that a model reads.

/// The doc comment up to its first heading, without its common indentation.
pub(super) fn summary(docs: &[&str]) -> String {
    if let [line] = docs
        && !line.contains(['\n', '#'])
    {
        return line.trim().to_owned();
    }
    let text = docs.join("\n");
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    // A `/** .. */` comment may start each line with a star.
    let is_starred = |line: &&str| line.is_empty() || line.trim_start().starts_with('*');
    if docs.len() == 1 && lines.len() > 1 && lines[1..].iter().all(is_starred) {
        lines[1..]
            .iter_mut()
            .for_each(|line| *line = line.trim_start().strip_prefix('*').unwrap_or(line));
    }
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.iter().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);

    let mut in_code = false;
    let before_heading =
        lines.iter().map(|line| line.get(margin..).unwrap_or("")).take_while(|line| {
            in_code ^= line.trim_start().starts_with("```");
            in_code || !is_heading(line)
        });
    before_heading.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

#[cfg(test)]
mod tests {
    use super::summary;

    #[test]
    fn keeps_paragraphs_and_stops_at_a_heading() {
        let docs = [" One.", "", " - a", "   b", " #1 stays", "", " # Errors", " Never."];
        assert_eq!(summary(&docs), "One.\n\n- a\n  b\n#1 stays");
    }

    #[test]
    fn a_comment_in_a_code_block_is_no_heading() {
        assert_eq!(
            summary(&[" Run:", " ```sh", " # all", " ls", " ```"]),
            "Run:\n```sh\n# all\nls\n```"
        );
    }

    #[test]
    fn reads_block_comments_with_crlf() {
        assert_eq!(summary(&["\r\n * Größe.\r\n *\r\n * 二.\r\n "]), "Größe.\n\n二.");
    }
}
