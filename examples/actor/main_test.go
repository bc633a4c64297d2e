package main

func Example() {
	main()
	// Output:
	// frame 0 has the maximum 7
	// frame 1 has the maximum 9
}
