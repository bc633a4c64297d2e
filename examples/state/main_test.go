package main

func Example() {
	main()
	// Output:
	// 2 from frame 0: 10 counts, 10 so far
	// 2 from frame 2: 26 counts, 36 so far
	// 1 from frame 4: 19 counts, 55 so far
}
