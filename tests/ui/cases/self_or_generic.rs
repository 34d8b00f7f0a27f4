struct Cafe<T>(T);

#[crewmaster::capabilities]
impl<T> Cafe<T> {
    #[crewmaster::action]
    #[param(cafe: Option<Self>)]
    #[returns(Vec<T>)]
    fn brew<U>(&self, #[param] _beans: U, #[param] _label: impl AsRef<str>) {}
}

fn main() {}
