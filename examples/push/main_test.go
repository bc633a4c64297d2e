package main

func Example() {
	main()
	// Output: 100 frames, with a mean of 49.5
}
