//! A change of the count.

/// A change to make to the target. Once it is made, [record](crate::History::record) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    pub(crate) from: u32,
    /// The count that damping started from. It is `from`, unless someone else's scale-down is being
    /// undone: if they cut 10 replicas to 1, `from` is 1 and this is 10.
    pub(crate) current: u32,
    pub(crate) to: u32,
}

impl Write {
    /// The count that the target must still hold for this write to be right.
    pub fn from(self) -> u32 {
        self.from
    }

    /// The count to set.
    pub fn to(self) -> u32 {
        self.to
    }

    /// Whether this undoes someone else's cut.
    pub fn restores(self) -> bool {
        self.current != self.from
    }
}
