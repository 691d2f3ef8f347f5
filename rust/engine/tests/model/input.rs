//! The choices of a run, taken from bytes: random ones in tests, the fuzzer's otherwise.

pub struct Input<'a>(pub &'a [u8]);

impl Input<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Zero once the bytes have run out.
    pub fn below(&mut self, end: usize) -> usize {
        let width = if end > 256 { 2 } else { 1 };
        let bytes;
        (bytes, self.0) = self.0.split_at(width.min(self.0.len()));
        bytes
            .iter()
            .fold(0, |all, &byte| all << 8 | usize::from(byte))
            % end
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
