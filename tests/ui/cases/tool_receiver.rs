struct Counter(u32);

#[crewmaster::capabilities]
impl Counter {
    #[crewmaster::tool]
    fn bump(&mut self) {}

    #[crewmaster::tool]
    fn finish(self) {}
}

impl Counter {
    #[crewmaster::tool]
    fn read(&self) -> u32 {
        self.0
    }
}

struct Store<T>(T);

#[crewmaster::capabilities]
impl<T> Store<T> {
    #[crewmaster::tool]
    fn put(&self, _item: T) {}
}

fn main() {}
