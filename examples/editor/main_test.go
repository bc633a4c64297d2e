package main

func Example() {
	main()
	// Output:
	// {stops:0 contrast:1.2}: (200,100), computed [resize exposure tone encode]
	// {stops:0 contrast:1.6}: (200,100), computed [tone encode]
	// {stops:1 contrast:1.6}: (200,100), computed [exposure tone encode]
	// {stops:0 contrast:1.6}: (200,100), computed []
}
