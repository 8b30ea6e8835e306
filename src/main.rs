fn main() -> std::process::ExitCode {
    paveo::cli::main()
}
