//! Each skill has a tool, and includes the same ten skills, which include each other.

use std::time::Instant;

use crewmaster::skills::{Skill, SkillRegistry};
use crewmaster::{Error, Registry, ToolSchema};

/// Milliseconds to resolve each skill in turn, and one that includes them all.
fn measure(count: usize) -> Result<[f64; 2], Error> {
    let (names, mut tools): (Vec<_>, _) =
        ((0..count).map(|index| format!("s{index}")).collect(), Registry::new());
    names.iter().try_for_each(|name| {
        tools.register("*", ToolSchema::new(name, "", serde_json::json!({})))
    })?;
    let mut skills = SkillRegistry::new().with_tools(tools);
    for (index, name) in names.iter().enumerate() {
        skills.register(
            names[..index.min(10)]
                .iter()
                .fold(Skill::new(name, "").with_tool(name), Skill::with_include),
        )?;
    }
    skills.register(names.iter().fold(Skill::new("all", ""), Skill::with_include))?;
    let time = |names: &[String]| {
        let round = |_| {
            let start = Instant::now();
            assert!(names.iter().all(|name| skills.resolve_tools(name).is_ok()));
            start.elapsed().as_secs_f64() * 1e3
        };
        (0..9).map(round).fold(f64::MAX, f64::min)
    };
    Ok([time(&names), time(&["all".to_owned()])])
}

fn main() -> Result<(), Error> {
    for count in [1_000, 10_000, 100_000] {
        let [each, all] = measure(count)?.map(|millis| millis * 1e3 / count as f64);
        println!(
            "{count} skills, in µs a skill: {each:.1} each in turn, {all:.1} as includes of one"
        );
    }
    Ok(())
}
