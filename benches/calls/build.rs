//! Writes `TOOLS` tools for each side, with the same seeded signatures. `EDIT` changes one body.

use std::fmt::Write;
use std::{env, fs};

/// Each type, and an expression that makes a number of a `$` of that type.
const TYPES: [(&str, &str); 10] = [
    ("String", "$.len()"),
    ("u32", "$ as usize"),
    ("i64", "$ as usize"),
    ("f64", "$ as usize"),
    ("bool", "usize::from($)"),
    ("Option<String>", "$.map_or(0, |text| text.len())"),
    ("Option<u64>", "$.unwrap_or(0) as usize"),
    ("Vec<String>", "$.len()"),
    ("Mode", "$ as usize"),
    ("Filter", "$.weight()"),
];

/// Each type of result, the same as rmcp wants it, and how each is made from `total`.
const RESULTS: [[&str; 4]; 3] = [
    ["String", "String", "total.to_string()", "total.to_string()"],
    [
        "Result<String, String>",
        "Result<String, String>",
        "Ok(total.to_string())",
        "Ok(total.to_string())",
    ],
    ["Report", "Json<Report>", "Report { total }", "Json(Report { total })"],
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=TOOLS\ncargo::rerun-if-env-changed=EDIT");
    let count: usize = env::var("TOOLS").map_or(Ok(10), |count| count.parse())?;
    let mut seed = 7_usize;
    let mut below = |end: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % end
    };
    let (mut ours, mut structs, mut methods) = (String::new(), String::new(), String::new());
    for index in 0..count {
        // The first two are the ones that are timed.
        let (types, result) = match index {
            0 => (vec![0, 1, 4], 0),
            1 => (vec![0, 9], 0),
            _ => ((0..=below(5)).map(|_| below(TYPES.len())).collect(), below(RESULTS.len())),
        };
        let [own_type, peer_type, own_value, peer_value] = RESULTS[result];
        let (mut fields, mut names) = (String::new(), String::new());
        let mut total =
            env::var("EDIT").ok().filter(|_| index == count / 2).unwrap_or("1".to_owned());
        for (position, (ty, number)) in types.iter().map(|&ty| TYPES[ty]).enumerate() {
            let name = format!("value_{position}");
            writeln!(fields, "/// Value {position} of tool {index}.\n{name}: {ty},")?;
            write!(names, "{name}, ")?;
            write!(total, " + {}", number.replace('$', &name))?;
        }
        let (doc, body) =
            (format!("/// Does job number {index}."), format!("let total = {total};"));
        writeln!(
            ours,
            "{doc}\n#[crewmaster::tool]\nasync fn tool_{index}({fields}) -> {own_type} {{ {body} {own_value} }}"
        )?;
        writeln!(
            structs,
            "#[derive(serde::Deserialize, schemars::JsonSchema)]\nstruct Args{index} {{ {fields} }}"
        )?;
        writeln!(
            methods,
            "{doc}\n#[tool]\nasync fn tool_{index}(&self, Parameters(Args{index} {{ {names} }}): Parameters<Args{index}>) \
             -> {peer_type} {{ {body} {peer_value} }}"
        )?;
    }
    let folder = env::var("OUT_DIR")?;
    fs::write(format!("{folder}/ours.rs"), ours)?;
    fs::write(
        format!("{folder}/peer.rs"),
        format!("{structs}#[tool_router]\nimpl Peer {{ {methods} }}"),
    )?;
    Ok(())
}
