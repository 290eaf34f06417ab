//! The state machine against a model of its target, on a virtual clock.

mod guard;
mod simulation;
mod tables;
mod world;
