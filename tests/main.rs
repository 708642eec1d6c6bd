//! All integration tests, in one binary. Each module is one subject.

mod support;

mod example;
