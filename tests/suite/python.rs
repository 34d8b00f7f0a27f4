//! Compares our expression language with CPython 3.11, on seeded expressions from the whole
//! grammar. The variable `EXPRESSIONS` sets how many.

use std::collections::BTreeMap;

use crewmaster::toolkit::Toolkit;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::expressions::evaluate;

/// The forms of each kind of value. `N`, `S`, `L`, `D` and `A` stand for a number, a string, a
/// sequence, a dict or set, and anything; `I` for a small integer, and `F` for a random float.
fn forms(kind: char, is_leaf: bool) -> &'static str {
    match (kind, is_leaf) {
        ('I', _) => "0;1;2;3;-1;-2;5;16;-7",
        ('N', true) => {
            "I;I;I;F;F;n;r;True;False;0.0;-0.0;0.5;2.5;.1;1e16;1e-5;1e308;5e-324;1e999;0x1F;0b1_0;0o17;1_000;9007199254740993;2**64;10**30;10**400;float('nan')"
        }
        ('S', true) => {
            r#"s;'';'a';"b'c";'é日😀';'\n\t\\\x00\u200b\101';r'\n';'''"''';'12';' -1_0 ';'1e3';'0x1f';'١٢';'inf';'2.50';'a' 'b'"#
        }
        ('L', true) => "items;[];();[1, 2, 3];(2.5, 1);['b', 'a'];[('k', 1), 'vw']",
        ('D', true) => "table;{};set();{1};{'a': 1, 2: [3]}",
        ('N', _) => {
            "N + N;N - N;N * N;N / N;N // N;N % N;(N) ** I;I ** (N);F ** F;-N;(N);abs(N);int(N);int(S);int(S, I);float(N);float(S);round(N);round(N, I);round(N, None);len(L);len(S);len(D);sum(L);sum([N, N], N);max(N, N);min([N, N, N]);(B)"
        }
        ('B', _) => {
            "N < N;N <= N < N;N == N;N > N;S >= S;L < L;L == L;D == D;D <= D;A != A;A in L;S in S;A not in D;(A is None);(A is not None);not A;bool(A);A < A"
        }
        ('S', _) => {
            "S + S;S * I;str(A);str(N);str(L);(S)[I];(S)[I:I];(S)[::I];(S)[I:I:I];'%s and %r' % (A, A);'%d%%' % (N);'%f' % (N);'%.2f %.0f' % (N, N);'%s' % (A);max(S);(S)"
        }
        ('L', _) => {
            "[A, A];[N, N, N,];(A,);(A, A);L + L;L * I;I * L;list(A);tuple(A);(L)[I:];(L)[:I:I];(L)[A:A:A];(L)"
        }
        ('D', _) => {
            "{A: A};{S: N, N: A,};{A, A};{N, N, N};set(L);set(S);dict(L);dict([(A, A)]);dict(D);set(L) - {N}"
        }
        (_, true) => "N;S;L;D;None;nothing",
        _ => {
            "N;N;S;S;L;D;B;(A and A);(A or A);(A if B else A);(L)[I];(D)[A];(A)[A];max(A);min(A, A);sum(A, A);abs();round(A, A);int(A, A);A + A;A * A;A - A;A % A"
        }
    }
}

fn generate(rng: &mut Rng, kind: char, depth: u8) -> String {
    if kind == 'F' {
        let float = if rng.bool() {
            f64::from_bits(rng.u64(..0x7ff << 52))
        } else {
            f64::from(rng.u16(..)) / [8.0, 1e3][rng.usize(..2)]
        };
        return format!("{float:?}");
    }
    // Now and then a value of the wrong kind.
    let kind = if kind != 'I' && rng.u8(..80) == 0 { 'A' } else { kind };
    let forms: Vec<_> =
        forms(kind, kind != 'B' && (depth == 0 || rng.u8(..5) == 0)).split(';').collect();
    let form = rng.choice(forms).unwrap();
    let words = form.split_inclusive(|letter: char| !letter.is_alphanumeric());
    let fill = |word: &str| match word.trim_end_matches(|letter: char| !letter.is_alphanumeric()) {
        hole @ ("N" | "S" | "L" | "D" | "A" | "B" | "I" | "F") => {
            generate(rng, hole.chars().next().unwrap(), depth.saturating_sub(1)) + &word[1..]
        }
        _ => word.to_owned(),
    };
    words.map(fill).collect()
}

#[tokio::test]
#[ignore = "needs CPython 3.11"]
async fn values_and_error_types_are_cpythons() {
    let count = std::env::var("EXPRESSIONS").map_or(4_000, |count| count.parse().unwrap());
    let arguments = json!({"n": 7, "r": -2.5, "s": "héllo", "items": [3, 1.5, "x", null], "table": {"a": [1], "b": true}, "nothing": null});
    let (toolkit, mut rng, mut tally) =
        (Toolkit::new(), Rng::with_seed(11), BTreeMap::<String, u32>::new());
    let mut cases = Vec::new();
    while cases.len() < count {
        let kind = char::from(*rng.choice(b"NNNSSLDBA").unwrap());
        let body = generate(&mut rng, kind, 1 + (cases.len() % 4) as u8);
        let ours = evaluate(&toolkit, &body, &arguments)
            .await
            .unwrap_or(json!({"error_type": "SyntaxError"}));
        // CPython would take minutes or gigabytes over these.
        if ours["error_type"] == "LimitExceeded" {
            *tally.entry("(over a limit)".to_owned()).or_default() += 1;
        } else {
            cases.push((body, ours));
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"arguments": arguments, "bodies": cases.iter().map(|case| &case.0).collect::<Vec<_>>()}).to_string()).unwrap();
    let printed = crate::interop::run("python3", ["interop/oracle.py".as_ref(), file.path()]);
    assert_eq!(printed.lines().count(), count);

    let mut wrong = Vec::new();
    for ((body, ours), line) in cases.iter().zip(printed.lines()) {
        let theirs: Value = serde_json::from_str(line).unwrap();
        let kind =
            theirs["skipped"].as_str().or(theirs["error_type"].as_str()).unwrap_or("a value");
        *tally.entry(kind.to_owned()).or_default() += 1;
        // Compare as text, so that `-0.0` differs from `0.0`.
        let [ours, expected] = [ours, &theirs].map(Value::to_string);
        if theirs["skipped"].is_null() && ours != expected {
            wrong.push(format!("{body}\n  ours {ours:.200}\n  CPython {expected:.200}"));
        }
    }
    println!("{tally:#?}");
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
    assert!(tally["a value"] as usize > count / 2, "{tally:?}");
}
