package oci

import (
	"bufio"
	"errors"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/bundlec/bundlec/ir/tree"
)

// An artifact travels as an ordinary image, not under media types of its own,
// because every registry and mirror takes those. What marks it is two labels,
// which unlike annotations survive conversion between Docker's format and OCI's.
const (
	// digestLabel holds the artifact's digest.
	digestLabel = "bundlec.artifact.digest"
	// layerLabel holds the digest of the artifact's layer before compression.
	layerLabel = "bundlec.artifact.layer"
)

// pushable is an image or an index of images.
type pushable interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

// imageBuilder makes the images of one artifact.
type imageBuilder struct {
	artifact Artifact
	// spool is a folder for layers, which are hashed before they are sent and may
	// be too large to keep in memory.
	spool string
}

// plain returns the image whose only layer is the archive that Pack writes.
func (b imageBuilder) plain() (v1.Image, error) {
	layer, err := b.layer(b.artifact.entriesUnder("."))
	if err != nil {
		return nil, err
	}
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	return b.assemble(blank, func(file *v1.ConfigFile) { file.OS, file.Architecture = "unknown", "unknown" }, layer)
}

func (b imageBuilder) layer(entries func(*archiveWriter) error) (v1.Layer, error) {
	file, err := os.CreateTemp(b.spool, "layer-")
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriter(file)
	if err := errors.Join(writeArchive(buffered, entries), buffered.Flush(), file.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromFile(file.Name())
}

// assemble adds layers, of which the artifact's is the last, to an image.
func (b imageBuilder) assemble(image v1.Image, configure func(*v1.ConfigFile), layers ...v1.Layer) (v1.Image, error) {
	format, err := image.MediaType()
	if err != nil {
		return nil, err
	}
	// Strict readers refuse an image that mixes the two families of media types.
	addition := mutate.Addendum{MediaType: types.OCILayer, History: v1.History{Created: v1.Time{Time: epoch()}, CreatedBy: "bundlec push"}}
	if format == types.DockerManifestSchema2 {
		addition.MediaType = types.DockerLayer
	}
	for _, layer := range layers {
		addition.Layer = layer
		if image, err = mutate.Append(image, addition); err != nil {
			return nil, err
		}
	}
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	file = file.DeepCopy()
	file.Created = v1.Time{Time: epoch()}
	if len(file.History) < len(file.RootFS.DiffIDs) { // history is optional, but must not cover only some layers
		file.History = nil
	}
	// The base's labels describe the base.
	file.Config.Labels = map[string]string{
		"org.opencontainers.image.title": b.artifact.Manifest.Name,
		digestLabel:                      b.artifact.Manifest.Digest.String(),
		layerLabel:                       file.RootFS.DiffIDs[len(file.RootFS.DiffIDs)-1].String(),
	}
	configure(file)
	return mutate.ConfigFile(image, file)
}

// findArtifact returns the layer that holds an image's artifact, and the digest
// that the artifact claims.
func findArtifact(found *remote.Descriptor) (v1.Layer, tree.Sum, error) {
	// Every platform's image holds the same artifact.
	image, err := pickImage(found, func(d v1.Descriptor) bool { return d.MediaType.IsImage() })
	if err != nil {
		return nil, tree.Sum{}, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return nil, tree.Sum{}, err
	}
	digest, digestErr := tree.ParseSum(file.Config.Labels[digestLabel])
	diffID, layerErr := v1.NewHash(file.Config.Labels[layerLabel])
	if digestErr != nil || layerErr != nil {
		return nil, tree.Sum{}, errors.New("the image holds no artifact; it was not made by `bundlec push`")
	}
	layer, err := image.LayerByDiffID(diffID)
	return layer, digest, err
}

// pickImage returns an image itself, or the first of an index that suits.
func pickImage(found *remote.Descriptor, suits func(v1.Descriptor) bool) (v1.Image, error) {
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	listing, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(listing.Manifests, suits)
	if i < 0 {
		return nil, errors.New("it has no image")
	}
	return index.Image(listing.Manifests[i].Digest)
}
