//! `param-bounds`: the code refuses or clamps a number, or refuses a length, that the description
//! allows.

use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::source::Span;
use crate::verdict::{Claim, Definition, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ParamBounds,
    level: Level::Error,
    meaning: "The code refuses or changes a number that the description allows.",
    fix: "Advertise the code's own limit.",
};

/// One end of the numbers that the code takes.
struct End {
    /// "minimum" or "maximum", perhaps of the length.
    keyword: &'static str,
    advertised: Option<f64>,
    refused: Option<(f64, Span)>,
    /// The limit that the code clamps to, if the description allows numbers past it.
    clamped: Option<(f64, Span)>,
    /// Whether to warn if the code has this limit and the description has none.
    is_worth_advertising: bool,
}

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let [read] = reads else { return None };
    let (shape, limits) = (&param.shape, &read.limits);
    let (least, most) =
        (shape.bounds.minimum, shape.bounds.maximum.filter(|&most| !is_a_types_extreme(most)));
    // A minimum that only comes from a Rust type, such as the 0 of an unsigned one, is no promise
    // that anyone made.
    let least = least.filter(|&least| {
        !is_a_types_extreme(-least - 1.0)
            && (least != 0.0
                || param.has_own_minimum
                || subject.served.action.annotation.is_none() && param.is_written_out)
    });
    let of_length = |keyword, advertised, refused| End {
        keyword,
        advertised,
        refused,
        clamped: None,
        is_worth_advertising: false,
    };
    let ends = [
        End {
            keyword: "maximum",
            advertised: most,
            refused: limits.refuses_high,
            clamped: limits.lowered_to.filter(|&(limit, _)| most.is_some_and(|most| limit < most)),
            is_worth_advertising: true,
        },
        End {
            keyword: "minimum",
            advertised: least,
            refused: limits.refuses_low,
            clamped: limits
                .raised_to
                .filter(|&(limit, _)| least.is_some_and(|least| least < limit)),
            // A model does not need telling that a count is positive.
            is_worth_advertising: limits.refuses_low.is_some_and(|(number, _)| number > 0.0),
        },
        of_length("maximum length", shape.length.maximum, read.length.refuses_high),
        of_length("minimum length", shape.length.minimum, read.length.refuses_low),
    ];
    let claims = || ends.iter().filter_map(|end| claim(subject, param, end));
    let (claim, is_mild) = claims().find(|(_, is_mild)| !is_mild).or_else(|| claims().next())?;
    Some(claim.see(param.at, "described here").mild(is_mild))
}

/// The claim about one end, and whether it is mild.
fn claim(subject: &Subject, param: &DeclaredParam, end: &End) -> Option<(Claim, bool)> {
    let (gives, keyword) = (subject.says("gives", param), end.keyword);
    let (at, message) = match (end.advertised, end.refused, end.clamped) {
        (Some(bound), Some((number, at)), _) => {
            (at, format!("{gives} the {keyword} {bound}, but refuses {number}"))
        }
        (None, Some((number, at)), _) if end.is_worth_advertising => {
            (at, format!("{gives} no {keyword}, but refuses {number}"))
        }
        (Some(bound), None, Some((limit, at))) => {
            (at, format!("{gives} the {keyword} {bound}, but holds it to {limit}"))
        }
        _ => return None,
    };
    let claim = Claim::new(&DEFINITION, at, message)
        .help(format!("advertise the {keyword} that the code has"));
    Some((claim, end.advertised.is_none() || end.refused.is_none()))
}

/// Whether a number is the largest value of an integer type, which a derived schema gives as its
/// maximum.
fn is_a_types_extreme(number: f64) -> bool {
    [7, 8, 15, 16, 31, 32].into_iter().any(|bits| number == 2f64.powi(bits) - 1.0)
}
