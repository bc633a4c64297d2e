package main

func Example() {
	main()
	// Output:
	// frame 0 has the sum 9 and the pixels [-2147483648 2 3 4]
	// frame 1 has the sum 13 and the pixels [-2147483648 6 7 2147483647]
	// frame 2 is damaged: the frame has 1 bytes, and its shape needs 8
}
