#[crewmaster::dispatch]
fn call(name: &str, bag: &str) -> usize {
    match name {
        /// Weigh.
        #[crewmaster::action(category = "read")]
        #[param(bag: String, "The bag's label.")]
        "weigh" => { let _ = bag. ; 1 }
        _ => 0,
    }
}

struct Scales(u32);

#[crewmaster::capabilities]
impl Scales {
    /// Tare.
    #[crewmaster::tool]
    fn tare(&self, /** Grams. */ #[param(max = 9)] by: u32) -> u32 {
        self.0 + by
    }

    /// Read.
    #[crewmaster::tool]
    fn read(&self) -> u32 {
        let _ = self. ;
        1
    }
}

fn main() {}
