// Prints a line of the table in layout.go: cc -I PREFIX/include layout.c && ./a.out
#include <libraw/libraw.h>
#include <stddef.h>
#include <stdio.h>

#define AT(field) offsetof(libraw_data_t, field)

// What layout.go takes to be the same in every release.
_Static_assert(AT(sizes) == 8 && AT(sizes.raw_pitch) == 24 && AT(sizes.flip) == 40, "sizes");
_Static_assert(AT(idata.is_foveon) - AT(idata) == 336 && AT(idata.filters) - AT(idata) == 344, "identity");
_Static_assert(AT(lens.Lens) - AT(lens) == 148 && AT(lens.nikon.LensType) - AT(lens) == 543 && AT(lens.dng) - AT(lens) == 544, "lens");
_Static_assert(AT(lens.FocalLengthIn35mmFormat) - AT(lens) == 532, "lens");
_Static_assert(AT(lens.makernotes.Lens) - AT(lens) == 568 && AT(lens.makernotes.MinFocal) - AT(lens) == 816, "lens");
_Static_assert(AT(params.use_camera_matrix) - AT(params.use_camera_wb) == 4, "options");
_Static_assert(AT(color.black) - AT(color.cblack) == 4104 * 4, "black");
_Static_assert(AT(other.timestamp) - AT(other) == 16 && AT(other.artist) - AT(other) == 716, "shot");
_Static_assert(AT(rawdata.color3_image) - AT(rawdata) == 24, "buffers");
_Static_assert(AT(rawdata.ioparams.fuji_width) - AT(rawdata.ioparams) == 14, "internals");

int main(void) {
  printf("%d: {options: %zu, black: %zu, greyCard: %zu, balanced: %zu, shot: %zu, buffers: %zu, internals: %zu, parent: %zu},\n",
         LIBRAW_MINOR_VERSION, AT(params.use_camera_wb), AT(color.cblack), AT(color.white),
         AT(color.as_shot_wb_applied), AT(other), AT(rawdata), AT(rawdata.ioparams), AT(parent_class));
}
