struct Recipe;

#[crewmaster::action]
#[param(recipe: Recipe)]
fn brew() {}

fn main() {}
