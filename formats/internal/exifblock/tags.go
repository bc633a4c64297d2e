package exifblock

// A kind is the type that EXIF 2.32 gives a field.
type kind int

const (
	text kind = iota
	bytesKind
	blob
	comment // a blob that starts with the name of its character set
	short
	long
	fraction
	signedFraction
)

// A form is a field's kind, and the number of its values, or 0 if that is free.
type form struct {
	kind  kind
	count int
}

// The tags that point to other directories.
const (
	TagPhoto = 34665
	TagGPS   = 34853
)

// The tags that have a name in [exif.Facts], or follow one that has.
const (
	TagMake         = 271
	TagModel        = 272
	TagChanged      = 306
	TagArtist       = 315
	TagCopyright    = 33432
	TagExposureTime = 33434
	TagFNumber      = 33437
	TagISO          = 34855
	TagTaken        = 36867
	TagFocalLength  = 37386
	TagLens         = 42036
)

// TimeLayout is that of EXIF's dates.
const TimeLayout = "2006:01:02 15:04:05"

// The tables below list all that is copied, so that no unknown field can bring a location or an offset along.
// They leave out whatever describes the stored pixels, or a place among them.

var mainForms = map[uint16]form{
	270:        {text, 0}, // ImageDescription
	TagChanged: {text, 0},
	18246:      {short, 1},     // Rating
	18249:      {short, 1},     // RatingPercent
	40091:      {bytesKind, 0}, // XPTitle
	40092:      {bytesKind, 0}, // XPComment
	40093:      {bytesKind, 0}, // XPAuthor
	40094:      {bytesKind, 0}, // XPKeywords
	40095:      {bytesKind, 0}, // XPSubject
}

var photoForms = map[uint16]form{
	34850: {short, 1},          // ExposureProgram
	34852: {text, 0},           // SpectralSensitivity
	34864: {short, 1},          // SensitivityType
	34865: {long, 1},           // StandardOutputSensitivity
	34866: {long, 1},           // RecommendedExposureIndex
	34867: {long, 1},           // ISOSpeed
	34868: {long, 1},           // ISOSpeedLatitudeyyy
	34869: {long, 1},           // ISOSpeedLatitudezzz
	36868: {text, 0},           // DateTimeDigitized
	36880: {text, 0},           // OffsetTime
	36881: {text, 0},           // OffsetTimeOriginal
	36882: {text, 0},           // OffsetTimeDigitized
	37377: {signedFraction, 1}, // ShutterSpeedValue
	37378: {fraction, 1},       // ApertureValue
	37379: {signedFraction, 1}, // BrightnessValue
	37380: {signedFraction, 1}, // ExposureBiasValue
	37381: {fraction, 1},       // MaxApertureValue
	37382: {fraction, 1},       // SubjectDistance
	37383: {short, 1},          // MeteringMode
	37384: {short, 1},          // LightSource
	37385: {short, 1},          // Flash
	37393: {long, 1},           // ImageNumber
	37510: {comment, 0},        // UserComment
	37520: {text, 0},           // SubSecTime
	37521: {text, 0},           // SubSecTimeOriginal
	37522: {text, 0},           // SubSecTimeDigitized
	37888: {signedFraction, 1}, // Temperature
	37889: {fraction, 1},       // Humidity
	37890: {fraction, 1},       // Pressure
	37891: {signedFraction, 1}, // WaterDepth
	37892: {fraction, 1},       // Acceleration
	37893: {signedFraction, 1}, // CameraElevationAngle
	41483: {fraction, 1},       // FlashEnergy
	41493: {fraction, 1},       // ExposureIndex
	41495: {short, 1},          // SensingMethod
	41728: {blob, 1},           // FileSource
	41729: {blob, 1},           // SceneType
	41985: {short, 1},          // CustomRendered
	41986: {short, 1},          // ExposureMode
	41987: {short, 1},          // WhiteBalance
	41988: {fraction, 1},       // DigitalZoomRatio
	41989: {short, 1},          // FocalLengthIn35mmFilm
	41990: {short, 1},          // SceneCaptureType
	41991: {short, 1},          // GainControl
	41992: {short, 1},          // Contrast
	41993: {short, 1},          // Saturation
	41994: {short, 1},          // Sharpness
	41996: {short, 1},          // SubjectDistanceRange
	42016: {text, 0},           // ImageUniqueID
	42032: {text, 0},           // CameraOwnerName
	42033: {text, 0},           // BodySerialNumber
	42034: {fraction, 4},       // LensSpecification
	42035: {text, 0},           // LensMake
	42037: {text, 0},           // LensSerialNumber
	42038: {text, 0},           // ImageTitle, of EXIF 3.0
	42039: {text, 0},           // Photographer, of EXIF 3.0
	42080: {short, 1},          // CompositeImage
	42081: {short, 2},          // SourceImageNumberOfCompositeImage
}

// olderTags says where DNG and TIFF/EP keep some fields, if not under EXIF's tag.
var olderTags = map[uint16]uint16{41493: 37397, 41495: 37399, 42033: 50735, 42034: 50736}

var gpsForms = map[uint16]form{
	1: {text, 0}, 2: {fraction, 3}, // latitude
	3: {text, 0}, 4: {fraction, 3}, // longitude
	5: {bytesKind, 1}, 6: {fraction, 1}, // altitude
	7: {fraction, 3}, 29: {text, 0}, // time and date
	8: {text, 0}, 9: {text, 0}, 10: {text, 0}, 11: {fraction, 1}, // satellites, status, mode and precision
	12: {text, 0}, 13: {fraction, 1}, // speed
	14: {text, 0}, 15: {fraction, 1}, // direction of travel
	16: {text, 0}, 17: {fraction, 1}, // direction of view
	18: {text, 0},                    // datum
	19: {text, 0}, 20: {fraction, 3}, // the subject's latitude,
	21: {text, 0}, 22: {fraction, 3}, // longitude,
	23: {text, 0}, 24: {fraction, 1}, // bearing
	25: {text, 0}, 26: {fraction, 1}, // and distance
	27: {comment, 0}, 28: {comment, 0}, // method and area
	30: {short, 1}, 31: {fraction, 1}, // correction and error
}
