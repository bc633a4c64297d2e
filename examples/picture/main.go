// This program evens out a picture's lighting with a module of its own, counts the bright objects, and saves the evened picture.
//
//	go run ./examples/picture cells.png even.png
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules/imaging"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("name a picture to read, and one to write")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, from, to string) error {
	system, err := baton.Start()
	if err != nil {
		return err
	}
	defer system.Close()
	pipe, err := system.Pipeline(imaging.Median{}, Even{Reach: 20}, imaging.Threshold{}, imaging.Objects{})
	if err != nil {
		return err
	}
	for result, err := range pipe.Stream(ctx, picture.Open(from), baton.WithOutputs("even")) {
		if err != nil {
			return err
		} else if result.Err != nil {
			return result.Err
		}
		found, _ := baton.Value[imaging.ObjectList](result)
		fmt.Println(found.Count, "objects")

		even := picture.Picture{Image: result.Outputs["even"].Image, Pixels: result.Outputs["even"].Bytes, Untagged: true}
		if err := even.Save(ctx, to, picture.Options{}); err != nil {
			return err
		}
	}
	return nil
}
