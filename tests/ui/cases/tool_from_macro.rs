struct Shop;

macro_rules! counter {
    ($name:ident) => {
        #[crewmaster::tool]
        fn $name(&self) -> u32 {
            1
        }
    };
}

#[crewmaster::capabilities]
impl Shop {
    counter!(made);
}

fn main() {}
