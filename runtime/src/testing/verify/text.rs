//! Generates strings of a given length, format or pattern.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The most steps spent on one pattern, since nested repeats multiply.
const LONGEST_MATCH: usize = 4_096;

pub(super) fn letters(length: usize, rng: &mut Rng) -> String {
    (0..length).map(|_| rng.lowercase()).collect()
}

/// A string in a known `format`. Hosts and addresses are from the ranges reserved for examples, so
/// a tool that follows one reaches no one.
pub(super) fn formatted(format: &str, rng: &mut Rng) -> Option<String> {
    let (word, day) = (letters(5, rng), rng.u8(10..=28));
    Some(match format {
        "date" => format!("2024-01-{day}"),
        "date-time" => format!("2024-01-{day}T12:00:00Z"),
        "time" => format!("12:{day}:00Z"),
        "duration" => "PT1S".to_owned(),
        "email" | "idn-email" => format!("{word}@example.invalid"),
        "hostname" | "idn-hostname" => format!("{word}.invalid"),
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            format!("https://example.invalid/{word}")
        }
        "ipv4" => format!("192.0.2.{day}"),
        "ipv6" => format!("2001:db8::{day}"),
        "uuid" => format!("00000000-0000-4000-8000-{:012x}", rng.u32(..)),
        "json-pointer" => format!("/{word}"),
        "byte" | "base64" => letters(8, rng),
        _ => return None,
    })
}

/// A random string that matches `pattern`. `None` for one that the regex crate cannot parse, such
/// as a lookahead.
pub(super) fn matching(pattern: &str, rng: &mut Rng) -> Option<String> {
    let (mut text, mut steps) = (String::new(), LONGEST_MATCH);
    write(&regex_syntax::parse(pattern).ok()?, rng, &mut text, &mut steps)?;
    Some(text)
}

fn write(pattern: &Hir, rng: &mut Rng, text: &mut String, steps: &mut usize) -> Option<()> {
    *steps = steps.checked_sub(1)?;
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let all = class.iter().flat_map(|range| range.start()..=range.end());
            let plain: Vec<_> =
                all.take_while(char::is_ascii).filter(char::is_ascii_alphanumeric).collect();
            text.push(rng.choice(plain).or(class.iter().next().map(|range| range.start()))?);
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(8));
            for _ in 0..rng.u32(repeat.min..=most) {
                write(&repeat.sub, rng, text, steps)?;
            }
        }
        HirKind::Capture(group) => write(&group.sub, rng, text, steps)?,
        HirKind::Concat(parts) => {
            parts.iter().try_for_each(|part| write(part, rng, text, steps))?
        }
        HirKind::Alternation(choices) => write(rng.choice(choices)?, rng, text, steps)?,
    }
    Some(())
}
